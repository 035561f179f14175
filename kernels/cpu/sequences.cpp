#include "kernels/sequences.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sequences.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/sequences-inl.h"

ACERLAB_ON_CPU(Carry, carry)
ACERLAB_ON_CPU(MoveTurns, move_turns)
ACERLAB_ON_CPU(RefreshStates, refresh_states)
