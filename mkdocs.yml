# The manual as a site, for Zensical. Build it with `make docs`, and open site/index.html.
site_name: fieldgym
site_description: MuJoCo reinforcement-learning environments for field robotics
docs_dir: build/docs  # docs/make_site.py copies docs/ there, with the files that it links to
use_directory_urls: false  # so that the pages open from the disk

validation:
  invalid_links: true
  invalid_link_anchors: true

theme:
  font: false  # the reader's own: nothing is fetched from elsewhere
  icon:
    logo: lucide/plug
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - toc.follow
extra_css:
  - site.css

markdown_extensions:
  - md_in_html
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: {object: pymdownx.slugs.slugify, kwds: {case: lower}}  # anchors as on a forge

# Every page under docs/ must stand here.
nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How-tos:
      - your-robot.md
      - your-connector.md
      - your-mission.md
      - your-task.md
      - your-trainer.md
      - to-the-pool.md
      - comparing.md
      - teleop.md
      - datasets.md
      - sweeps.md
      - logs.md
      - bags.md
      - porting.md
  - Baselines: baselines.md
  - Tasks:
      - Subsea:
          - envs/plug-insert.md
          - envs/plug-mission.md
          - envs/plug-extract.md
          - envs/plug-panel.md
          - envs/plug-team.md
          - envs/plug-skin.md
      - Touch:
          - envs/haptic-explore.md
          - envs/tactile-grasp.md
          - envs/tactile-grasp-v0.md
          - envs/braille-read.md
      - Cars:
          - envs/ev-eco-drive.md
          - envs/ev-drive-cycle.md
          - envs/ev-track.md
          - envs/ev-lane-change.md
          - envs/ev-convoy.md
      - Tunnels:
          - envs/tunnel-search.md
  - Parts:
      - Subsea:
          - robots.md
          - connectors.md
          - parts/mating.md
          - parts/water.md
          - parts/waves.md
      - Sensors:
          - parts/navigation.md
          - parts/wrist-force.md
          - parts/pose-estimate.md
          - parts/cameras.md
      - Touch:
          - parts/skin.md
          - parts/icub.md
      - Cars:
          - parts/car.md
          - parts/tyres.md
          - parts/car-files.md
      - Links:
          - parts/comms.md
          - parts/comms-limited.md
          - parts/comms-test.md
          - parts/acoustic.md
  - Reference:
      - api.md
      - training.md
      - extending.md
      - formats.md
      - missions.md
      - speed.md
      - reliability.md
      - validation.md
      - architecture.md
      - API:
          - reference/index.md
          - reference/command-line.md
          - reference/environments.md
          - reference/policies.md
          - reference/training.md
          - reference/tasks.md
          - reference/parts.md
          - reference/subsea.md
          - reference/marine.md
          - reference/mating.md
          - reference/sensors.md
          - reference/touch.md
          - reference/cars.md
          - reference/comms.md
          - reference/real-robots.md
  - Upgrading: upgrading.md
