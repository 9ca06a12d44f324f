#include "worker/wire/families/table.h"
