#include <dlfcn.h>

#include <reel/engine/error.hpp>
#include <reel/engine/kernels/copy.hpp>
#include <reel/engine/kernels/memory.hpp>
#include <reel/engine/kernels/threads.hpp>
#include <reel/engine/ranks/jobs.hpp>
#include <reel/engine/ranks/link.hpp>
#include <reel/engine/ranks/ranks.hpp>

namespace reel {
namespace {

struct Failure {
  std::string message;
  bool is_numerical = false;
};

std::optional<Failure> attempt_alone(const std::function<void()>& work) {
  const Alone alone;
  try {
    work();
  } catch (const std::exception& error) {
    return Failure{error.what(), dynamic_cast<const NumericalError*>(&error) != nullptr};
  }
  return {};
}

}  // namespace

void Parcel::visit_bytes(void* data, std::size_t count) {
  if (count == 0) return;
  if (is_unpacking_) {
    position_ += bytes_.copy(static_cast<char*>(data), count, position_);
  } else {
    bytes_.append(static_cast<const char*>(data), count);
  }
}

void Parcel::visit_tensor(Tensor& tensor) {
  std::optional<Type> type;
  if (tensor.defined()) type = tensor.type();
  visit(type);
  if (!type) {
    tensor = {};
    return;
  }
  const Tensor packed = Tensor::filled(*type, [&](const View& view) {
    if (!is_unpacking_) kernels::copy(tensor.view(), view);
    visit_bytes(view.data, view.bytes());
  });
  if (is_unpacking_) tensor = packed;
}

// Addresses differ between processes, so a function stays as it is. Its place in its file is the
// same everywhere, and shows whether that is right.
void Parcel::visit_function(const void* function) {
  Dl_info file{};
  dladdr(function, &file);
  const Index here = static_cast<const char*>(function) - static_cast<const char*>(file.dli_fbase);
  Index sent = here;
  visit(sent);
  if (sent == here) return;
  fail("spread_jobs", "cannot send a function to other ranks. Set it before the jobs run.");
}

void Parcel::require_length(std::size_t here, std::size_t sent) {
  if (here != sent) fail("spread_jobs", "cannot make a list of {} hold {} results.", here, sent);
}

void spread_jobs(Index count, int most_threads, const std::function<void(Index)>& job,
                 const JobResults& results) {
  Link* link = Link::current();
  const int rank = link ? link->rank : 0;
  const int ranks = link ? link->count : 1;
  const auto run_own = [&] {
    kernels::parallel_for(kernels::ceil_divide(count - rank, ranks), most_threads,
                          [&](Index turn, int /*worker*/) { job(rank + turn * ranks); });
  };
  if (!link) return run_own();

  const std::string place = fmt::format("{} jobs", count);
  link->meet(place);
  std::optional<Failure> failure = attempt_alone(run_own);
  link->meet("the end of " + place);

  // A sender unpacks its parcel too, so that tensors lie alike in every rank's memory.
  const auto visit_results = [&](Parcel& parcel, int sender, std::optional<Failure>& failed) {
    parcel.visit(failed);
    for (Index i = sender; i < count && !failed; i += ranks) results(i, parcel);
  };
  std::vector<Parcel> parcels(ranks);
  visit_results(parcels[rank], rank, failure);
  for (int sender = 0; sender < ranks; ++sender) link->broadcast(parcels[sender].bytes(), sender);
  for (int sender = 0; sender < ranks; ++sender) {
    Parcel received(std::move(parcels[sender].bytes()));
    visit_results(received, sender, failure);
    if (failure && failure->is_numerical) throw NumericalError(failure->message);
    if (failure) throw Error(failure->message);
  }
}

}  // namespace reel
