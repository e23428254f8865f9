// What `regress`, `gp` and `train` share: all but the fitting itself.
#pragma once

#include <reel/apps/frame/command.hpp>
#include <reel/apps/models/saved_model.hpp>

namespace reel::app {

class Supervised : public Command {
 public:
  Options options() final;
  void run(Session& session) final;

 protected:
  struct Data {
    Columns inputs;
    Column target;
    Tensor x, y;  // y is int64 codes if the target is a category
  };
  struct Result {
    SavedModel::Fitted fitted;
    prob::Prediction held_out;  // of rows by a fit that did not see them; may be undefined
    Tensor held_out_y;
    std::string held_out_method;  // such as "by 5-fold cross-validation"
  };

  virtual Options own_options() = 0;
  virtual bool classifies(bool target_is_text) const = 0;  // or refuses such a target
  virtual Result fit_to(Session& session, const Data& data) = 0;

 private:
  InputOptions input_;
  std::string target_, test_;
};

}  // namespace reel::app
