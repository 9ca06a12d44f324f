/* libarchive stops reading a member of RAR 4 just before it would check the CRC, so we look that up. */
#pragma once

#include "worker/wire/cursor.h"

/* Moves past the next file header and its data, and gives the CRC in it. False if there is none. */
bool gb_rar_next_crc(gb_cursor *blocks, uint32_t *ret_crc);
