- id: xds-validate
  name: xds validate
  description: Check the whole mesh whenever any policy file changes. Name its folders in args.
  entry: xds validate
  args: [policies]
  language: golang
  files: \.hcl(\.json)?$
  pass_filenames: false

- id: xds-fmt
  name: xds fmt
  description: Format the policy files that changed.
  entry: xds fmt
  language: golang
  files: \.hcl$
