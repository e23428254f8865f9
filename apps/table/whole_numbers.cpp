#include <reel/apps/table/first_where.hpp>
#include <reel/apps/table/whole_numbers.hpp>
#include <reel/engine/ops.hpp>

namespace reel::app {

Tensor whole_numbers(const Table& table, std::string_view name, Index bound) {
  const Tensor values = table.numbers(name);
  if (const auto row = first_where(values != clamp(round(values), 0, bound - 1))) {
    fail(table.where(*row, name), "needs a whole number from 0 to {}, got {}.", bound - 1,
         values.at({*row}));
  }
  return cast(values, DType::int64);
}

}  // namespace reel::app
