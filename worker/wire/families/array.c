#include "worker/wire/families/array.h"
