#include "sim/domains/pydial_files.h"
