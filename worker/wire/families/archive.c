#include "worker/wire/families/archive.h"
