# For a host that takes datasets from strangers and shows previews. docs/policy.md describes every key.
version: 2

# Start with report-only to see what would be rejected, then enforce.
mode: enforce

limits:
  max_input_bytes: 50G
  max_expanded_bytes: 200G
  max_memory_bytes: 2G
  timeout_ms: 1800000

# Data, the archives that it comes in, and the files that describe it. Drop what you do not serve.
formats:
  [dataset, csv, jsonl, json, text, parquet, arrow, hdf5, netcdf, npy, npz, safetensors,
   gguf, onnx, tar, zip, 7z, card, yaml, xml, jinja,
   jpeg, png, webp, gif, tiff, bmp, wav, flac, mp3, vorbis, opus,
   mp4, mov, webm, matroska, avif, heic]

# The defaults, written out: nothing may point outside an upload or ask for code.
codes:
  external_ref: reject
  code_exec: reject
  unsafe_path: reject
  # Code in a Keras model is otherwise only a note.
  note.keras_lambda: reject
  note.keras_module: reject

# A member that could not be opened might hold any of those.
incomplete: reject

# A page of rows leaves the rest of its file out, but only because the host asked for no more.
partial_reads: allow

# Files in no format that glovebox reads, such as videos and scripts, are counted in the report's `unread`.
unread: note

# Uploaders choose their files' names, so a name must not keep a package's members from being opened.
packages: none

# A package with an install script is not data.
install_hooks: reject

approvals:
#  - code: external_ref.hdf5_link
#    sha256: 0000000000000000000000000000000000000000000000000000000000000000
#    approver: security team
#    reason: the link names a sibling file of the same upload
#    expires: 2027-06-30
