/* What can be odd about a member, gravest first. The rules of its archive say which code each one gets. */
#pragma once

enum {
    GB_ODD_ESCAPES = 1 << 0,
    GB_ODD_ABSOLUTE = 1 << 1,
    GB_ODD_LINK_LEAVES = 1 << 2,
    GB_ODD_LINK_TANGLED = 1 << 3,
    GB_ODD_BEHIND_OUTSIDE_LINK = 1 << 4,
    GB_ODD_DEVICE = 1 << 5,
    GB_ODD_NUL = 1 << 6,
    GB_ODD_NAMELESS = 1 << 7,
    GB_ODD_TWO_NAMES = 1 << 8,
    GB_ODD_NOT_UTF8 = 1 << 9,
    GB_ODD_DIFFERS = 1 << 10,
    GB_ODD_ALSO_FOLDER = 1 << 11,
    GB_ODD_COLLIDES_GRAVELY = 1 << 12,
    GB_ODD_COLLIDES_WITH_LINK = 1 << 13,
    GB_ODD_COLLIDES = 1 << 14,
    GB_ODD_IDLE_SIZE = 1 << 15,
    GB_ODD_REPEATS = 1 << 16,
    GB_ODD_EMPTY_AND_FOLDER = 1 << 17,
    GB_ODD_CONTROL = 1 << 18,
    GB_ODD_PARENT_PART = 1 << 19,
    GB_ODD_BEHIND_LINK = 1 << 20,
    GB_ODD_DANGLES = 1 << 21,
    GB_ODD_PIPE = 1 << 22,
    GB_ODD_SET_ID = 1 << 23,
};
