site_name: dtprob
exclude_docs: |
  *.py
  __pycache__
theme:
  name: readthedocs
  highlightjs: false
markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/fence_doctests.py]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            members_order: source
            filters: ["!^_"]
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Guides:
      - tutorial.md
      - criteria.md
      - research.md
      - auditing.md
      - certify.md
      - conformance.md
      - findings.md
  - Using trees:
      - command-line.md
      - files.md
      - sklearn.md
      - worked-solutions.md
      - pictures.md
      - exports.md
  - Theory:
      - algorithms.md
      - claims.md
      - proofs.md
      - error-bound.md
      - oracle-screen.md
  - Reference:
      - api.md
      - model-format.md
      - oracle-format.md
      - oracle-profiles.md
      - protocol.md
      - speed.md
      - architecture.md
