/* Holds tar headers to the forms that packers write. Readers agree on those, and on little else. */
#pragma once

#include "parsers/archive/tar_header.h"

/* Why no packer would have written the block, or NULL. */
const char *gb_tar_block_fault(const gb_tar_block *block);
/* The same for a member's own block together with its extensions. */
const char *gb_tar_member_fault(const gb_tar_block *block, const gb_tar_extensions *extensions);
/* Whether node-tar may take a file for a folder, or pass over its header, and so read on in its content. */
bool gb_tar_may_lose_file(const gb_tar_block *block, const gb_tar_extensions *extensions);
/* Whether node-tar may miss a link's PAX target, and find in the header more than a spelling of it. */
bool gb_tar_may_redirect_link(const gb_tar_block *block, const gb_tar_extensions *extensions);
/* Whether the block is a symlink that holds the start of its long target, and no PAX header has a say. */
bool gb_tar_has_cut_target(const gb_tar_block *block, const gb_tar_extensions *extensions);
/* Whether it is a link whose header has the start of its long name. */
bool gb_tar_has_cut_name(const gb_tar_block *block, const gb_entry *entry);
/* Whether 7-Zip passes over the extensions, and finds in the header more than another name for a file. */
bool gb_tar_misleads_7_zip(const gb_tar_block *block, const gb_tar_extensions *extensions,
                           const gb_entry *entry);
/* Whether its magic and version are exactly those of POSIX or of GNU. */
bool gb_tar_has_known_version(const gb_tar_block *block);
/* The GB_FORM_ bits of a block. */
unsigned gb_tar_block_forms(const gb_tar_block *block);
/* Whether the most lenient reader would take the start of `bytes` for a header. */
bool gb_tar_may_be_header(gb_bytes bytes);
