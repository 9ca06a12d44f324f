#include "parsers/core/format.h"

static const gb_format *const formats[] = {NULL};

const gb_family gb_template_family = {.formats = formats};
