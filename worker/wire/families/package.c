#include "worker/wire/families/package.h"
