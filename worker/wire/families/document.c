#include "worker/wire/families/document.h"
