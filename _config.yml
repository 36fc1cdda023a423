# Jupyter Book's settings. `make book` adds the bibliography files and the computed numbers.
title: Length generalisation
author: the lengen contributors
copyright: "2026"
only_build_toc_files: true

execute:
  execute_notebooks: "off" # papermill has run them

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

# The source and Binder buttons appear once `url`, or REPOSITORY_URL, is set.
repository:
  url: ""
  branch: main
launch_buttons:
  notebook_interface: jupyterlab
  binderhub_url: https://mybinder.org
  colab_url: "" # Colab would open a notebook without the package; a download says how to add it

html:
  extra_footer: An independent replication, not written or endorsed by the papers' authors.

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.mathjax
    - sphinx_proof
    - lengen_book.site.extension
  config:
    mathjax_path: tex-svg-full.js
    mathjax3_config:
      tex: { packages: { "[-]": [noundefined] } } # an unknown macro is an error the check can see
    copybutton_prompt_text: '\$ |>>> |\.\.\. ' # copy commands, without prompts or output
    copybutton_prompt_is_regexp: true
    copybutton_here_doc_delimiter: END
    copybutton_line_continuation_character: '\'
    myst_heading_anchors: 3
    myst_url_schemes:
      http:
      https:
      code: # the repository, or the archive that stands in for it
      table: # table:CHAPTER#NAME, from a page at the top. The site check recounts the link's text.
        url: "chapters/{{path}}.html#table-{{fragment}}"
        classes: [lengen-count]
    nb_render_markdown_format: myst
    html_use_index: false
    html_domain_indices: false
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    autodoc_default_options: { exclude-members: model_config }
    autodoc_member_order: bysource
    autodoc_typehints_format: short
    python_maximum_signature_line_length: 100
    add_module_names: false
    python_use_unqualified_type_names: true
    html_theme_options:
      navbar_persistent: []
