# tools/build_site.py copies this beside the pages. Nothing in the site needs a connection.
project:
  type: website
  output-dir: _site

website:
  title: bgs_core
  search: true
  page-navigation: true
  sidebar:
    style: docked
    contents:
      - href: index.md
        text: About
      - section: Lessons
        contents: notebooks/*.ipynb
      - section: Labs
        contents: notebooks/labs/*.ipynb
      - section: Manual
        contents: [docs/*.md, data/index.md, CHANGELOG.md, CONTRIBUTING.md]
      - href: slides.md
        text: Slides

execute:
  enabled: false

from: markdown+gfm_auto_identifiers+lists_without_preceding_blankline
html-math-method: mathml
format:
  html:
    toc: true
    css: /site.css
