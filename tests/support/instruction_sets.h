#pragma once

#include <hwy/targets.h>

namespace cudafilters::test {

// Makes the call once with each instruction set that is both built and supported.
template <typename Call>
void in_every_instruction_set(Call call) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    call();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace cudafilters::test
