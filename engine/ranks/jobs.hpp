// Independent jobs, such as chains, restarts or an ensemble's members, spread over the ranks:
//
//   std::vector<Fit> fits = map_over_ranks(20, [&](Index start) { return fit_from(start); });
//
// Job i runs on rank i % rank_count(), alone, and its results are sent to all. So they have the
// bits that one process would get.
#pragma once

#include <functional>
#include <reel/engine/tree.hpp>

namespace reel {

// The bytes of some trees. One visit serves both directions: a part is put in, or taken out.
class Parcel {
 public:
  Parcel() = default;
  explicit Parcel(std::string bytes) : bytes_(std::move(bytes)), is_unpacking_(true) {}
  std::string& bytes() { return bytes_; }

  template <class T>
  void visit(T& part);

 private:
  void visit_bytes(void* data, std::size_t count);
  void visit_tensor(Tensor& tensor);
  void visit_function(const void* function);
  static void require_length(std::size_t here, std::size_t sent);

  std::string bytes_;
  bool is_unpacking_ = false;
  std::size_t position_ = 0;
};

template <class T>
void Parcel::visit(T& part) {
  const auto descend = [&](auto&&... members) { (visit(members), ...); };
  if constexpr (std::is_const_v<T> || std::is_empty_v<T>) {
    return;  // no job can have changed it
  } else if constexpr (std::is_base_of_v<Tensor, T>) {
    visit_tensor(part);
  } else if constexpr (requires { part.fields(); }) {
    std::apply(descend, part.fields());
  } else if constexpr (std::is_function_v<std::remove_pointer_t<T>>) {
    visit_function(reinterpret_cast<const void*>(part));
  } else if constexpr (Setting<T> || std::is_same_v<T, Shape>) {
    visit_bytes(&part, sizeof part);
  } else if constexpr (requires { part.has_value(); }) {
    bool has_value = part.has_value();
    visit(has_value);
    if (!has_value) return part.reset();
    if constexpr (std::is_default_constructible_v<typename T::value_type>) {
      if (!part) part.emplace();
    }
    visit(part.value());
  } else if constexpr (requires { part.end() - part.begin(); }) {
    using Element = typename T::value_type;
    std::size_t length = part.size();
    visit(length);
    if constexpr (std::is_default_constructible_v<Element> && requires { part.resize(length); }) {
      part.resize(length);
    }
    require_length(part.size(), length);
    if constexpr (std::is_arithmetic_v<Element> && requires { *part.data() = 0; }) {
      visit_bytes(part.data(), length * sizeof(Element));
    } else {
      for (auto& element : part) visit(element);
    }
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply(descend, part);
  } else {
    std::apply(descend, boost::pfr::structure_tie(part));
  }
}

// Where jobs leave their results: job i in element i of each of some vectors of trees.
using JobResults = std::function<void(Index job, Parcel&)>;

template <class... Vectors>
JobResults results_in(Vectors&... vectors) {
  return [&]([[maybe_unused]] Index job, [[maybe_unused]] Parcel& parcel) {
    (parcel.visit(vectors[job]), ...);
  };
}

// A parallel_for across the ranks, with up to `most_threads` jobs at once on each. If a job throws,
// every rank throws an Error or a NumericalError with its message.
void spread_jobs(Index count, int most_threads, const std::function<void(Index)>& job,
                 const JobResults& results);

// {job(0), job(1), ...}. A rank runs its jobs in turn, so they need not be thread-safe.
template <class Job>
auto map_over_ranks(Index count, const Job& job) {
  std::vector<decltype(job(count))> results(count);
  spread_jobs(count, 1, [&](Index i) { results[i] = job(i); }, results_in(results));
  return results;
}

}  // namespace reel
