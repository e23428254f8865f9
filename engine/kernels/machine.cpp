#include <fmt/format.h>
#include <hwy/targets.h>
#include <unistd.h>

#include <reel/engine/error.hpp>
#include <reel/engine/kernels/machine.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reel/engine/kernels/machine.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::HWY_NAMESPACE {

std::int64_t this_target() { return HWY_TARGET; }
Index this_vector_bytes() {
  namespace hn = hwy::HWY_NAMESPACE;
  return static_cast<Index>(hn::Lanes(hn::ScalableTag<float>()) * sizeof(float));
}

}  // namespace reel::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel {
namespace kernels {

HWY_EXPORT(this_target);
HWY_EXPORT(this_vector_bytes);

Index vector_bytes() { return HWY_DYNAMIC_DISPATCH(this_vector_bytes)(); }

Index level2_cache_bytes() {
  static const Index reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return reported > 0 ? reported : Index{512} * 1024;
}

namespace {

const std::vector<std::int64_t>& runnable_targets() {
  static const std::vector<std::int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

std::int64_t current_target() { return HWY_DYNAMIC_DISPATCH(this_target)(); }

std::string name_of(std::int64_t target) {
  if (target == HWY_AVX3) return "AVX-512";
  return target == HWY_SCALAR || target == HWY_EMU128 ? "portable" : hwy::TargetName(target);
}

}  // namespace
}  // namespace kernels

std::string simd_target() { return kernels::name_of(kernels::current_target()); }

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (std::int64_t target : kernels::runnable_targets()) names.push_back(kernels::name_of(target));
  return names;
}

void set_simd_target(const std::string& name) {
  for (std::int64_t target : kernels::runnable_targets()) {
    if (kernels::name_of(target) == name) return hwy::GetChosenTarget().Update(target);
  }
  fail("set_simd_target", "this machine runs {}, not {}.",
       fmt::format("{}", fmt::join(simd_targets(), ", ")), name);
}

}  // namespace reel
#endif
