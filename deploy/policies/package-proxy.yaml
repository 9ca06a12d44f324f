# For a proxy in front of package registries. docs/policy.md describes every key.
version: 2

# Start with report-only to see what would be blocked, then enforce.
mode: enforce

# Some real wheels are several gigabytes. Installers give up long before five minutes.
limits:
  max_input_bytes: 8G
  max_expanded_bytes: 32G
  max_memory_bytes: 1G
  timeout_ms: 120000

# The containers that the ecosystems use.
formats: [tar, zip, ar, rpm]

# The defaults, written out: nothing may leave the root, and every installer must see the bytes that were scanned.
codes:
  unsafe_path: reject
  ambiguous: reject
  # Some installer could read the file in a way that was not checked. Approve the eStargz layers that you trust.
  note.second_reading: reject

# A URL does not always end in a package's name. What is a package by its content keeps its members unopened.
packages: any

# Sound packages carry broken archives as test fixtures.
incomplete: note

# Many sound packages build or configure themselves. To allow only those that were reviewed, set this to reject
# and approve policy.install_hook for each. Then add `note.url_dependency: reject` under `codes` too, since a
# dependency on a URL can fetch a file that was checked as another ecosystem's.
install_hooks: note

# deny:
#  - {purl: "pkg:npm/example@1.2.3", reason: withdrawn after an advisory}

# A purl can stand in for the sha256 of an approved hook, where a route says which package a URL is.
approvals:
#  - code: policy.install_hook
#    sha256: 0000000000000000000000000000000000000000000000000000000000000000
#    approver: platform team
#    reason: the script only compiles the native module
#    expires: 2027-06-30
