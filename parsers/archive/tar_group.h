/* The headers of one tar member: its extensions, and then its own. */
#pragma once

#include "parsers/archive/tar_order.h"
#include "parsers/archive/tar_strays.h"

typedef struct {
    gb_walk *walk;
    gb_source *source;
    gb_tar_strays *strays;
    uint64_t start;  /* of the first header */
    uint64_t offset; /* of `block` */
    gb_tar_block block;
    uint64_t size; /* as `block` gives it */
    gb_tar_extensions extensions;
    gb_tar_order order;
    gb_buffer raw; /* the extension headers, as stored */
    gb_buffer path;
    gb_buffer other_path;
} gb_tar_group;

void gb_tar_group_clear(gb_tar_group *group);

/* These report at the group's last header. A repeated walk makes no findings. */
void gb_tar_group_find(const gb_tar_group *group, const gb_code *code, gb_bytes path, const char *detail);
void gb_tar_group_doubt(const gb_tar_group *group, gb_bytes path, const char *reason);
bool gb_tar_group_fail(const gb_tar_group *group, const gb_code *code, const char *detail);

/* Reads the next header into `block`. */
GB_MUST_USE bool gb_tar_read_block(gb_tar_group *group);
bool gb_tar_is_extension(uint8_t type);
/* Reads and judges the body of the extension whose header is `block`. */
GB_MUST_USE bool gb_tar_read_extension(gb_tar_group *group);
GB_MUST_USE bool gb_tar_skip_padding(gb_source *source);
