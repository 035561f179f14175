// Emulates NVTX's nested ranges, which the emulator records for tests.
#pragma once

int nvtxRangePushA(const char* name);
int nvtxRangePop();
