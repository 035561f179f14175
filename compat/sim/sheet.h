#include "sim/domains/sheet.h"
