#include "worker/wire/families/upload.h"
