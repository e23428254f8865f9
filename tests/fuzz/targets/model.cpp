// A model file, and after a form feed its data: a table or JSON.
#include <algorithm>
#include <reel/apps/model_file/model.hpp>
#include <reel/apps/table/contents.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/tests/fuzz/fuzz.hpp>

namespace reel::fuzz {
namespace {

std::unique_ptr<app::ModelData> data_in(const std::string& bytes) {
  if (bytes.empty()) return app::no_data();
  const InputFile file("data", bytes);
  return app::is_json(file) ? app::json_data(file) : app::table_data(app::read_table(file));
}

}  // namespace

void read(const std::string& bytes) {
  const std::size_t cut = std::min(bytes.find('\f'), bytes.size());
  const auto statements = app::parse_statements(bytes.substr(0, cut), "model");
  if (statements.empty()) return;
  const auto data = data_in(cut < bytes.size() ? bytes.substr(cut + 1) : "");
  app::data_in_use(statements, *data);
  const app::Model model = build_model(statements, *data, {.is_prior = cut == bytes.size()});
  const prob::Target target = model.target();
  require(grad(target.log_density, model.start).shape() == model.start.shape(),
          "there is a slope for each parameter");
  target.quantities(model.start);
}

}  // namespace reel::fuzz
