// NVTX's nested ranges, which the emulator notes for tests.
#pragma once

int nvtxRangePushA(const char* name);
int nvtxRangePop();
