// The training loop, to call or to copy.
//
//   Tensor loss(const Mlp& model, const Examples& batch) { return mse(model(batch.x), batch.y); }
//   History history = train(model, loss, data, validation, {.epochs = 200, .patience = 20});
//
// The loss is a mean over the batch's rows. It may take a `Context&` as well, for dropout, batch
// norm or random numbers, and it may capture what does not change during the run.
#pragma once

#include <cmath>
#include <reel/engine/compile/compile.hpp>
#include <reel/engine/ops/views.hpp>
#include <reel/engine/ranks/ranks.hpp>
#include <reel/engine/transforms.hpp>
#include <reel/nn/layers/context.hpp>
#include <reel/nn/train/data.hpp>
#include <reel/nn/train/history.hpp>
#include <reel/nn/train/updater.hpp>
#include <utility>

namespace reel::nn {

// All that a run needs to go on. It is a tree, so `save` makes a checkpoint of it, after any step,
// and `fit` continues a loaded one with the bits of an unbroken run.
template <class Model>
struct Training {
  Model model;
  Model best = model;  // at history.best_epoch
  OptimizerState optimizer;
  std::optional<Rng> rng;  // made from options.seed when the run starts
  History history;

  // The epoch under way.
  Tensor order;  // of its rows; undefined for a single batch of all of them
  Index rows_done = 0;
  double loss_sum = 0;
};

// The loss on some rows of the data, or on all if `rows` is undefined.
template <class Loss, class Model, class Data>
Tensor loss_on_rows(const Loss& loss, const Model& model, const Data& data, const Tensor& rows,
                    Context& context) {
  Data batch = rows.defined() ? take_rows(data, rows) : data;
  for_each_leaf(batch, [](Tensor& leaf) { leaf = spread_rows(leaf); });  // under mpirun
  if constexpr (std::is_invocable_v<const Loss&, const Model&, const Data&, Context&>) {
    return loss(model, std::as_const(batch), context);
  } else {
    return loss(model, std::as_const(batch));
  }
}

// Returns the function that gives a model's loss on `data` in evaluation mode, batch by batch.
template <class Model, class Loss, class Data>
auto validator(const Loss& loss, const Data& data, Index batch_size) {
  const auto on_batch = compile_closure([&loss](const Model& model, const Data& batch) {
    Context evaluation;
    return loss_on_rows(loss, model, batch, {}, evaluation);
  });
  std::vector<Data> batches;
  const Index count = row_count(data);
  for (Index start = 0, stop = 0; start < count; start = stop) {
    stop = batch_end(start, batch_size, count);
    for_each_leaf(batches.emplace_back(data),
                  [&](Tensor& leaf) { leaf = dense(slice(leaf, 0, start, stop)); });
  }
  return [on_batch, batches, count](const Model& model) {
    double total = 0;
    for (const Data& batch : batches) total += on_batch(model, batch).item() * row_count(batch);
    return total / static_cast<double>(count);
  };
}

// Trains until `run` has done options.epochs in all. `validation` may be empty: Data{}. If the loss
// or its gradient is not finite, this throws a NumericalError and leaves that step undone.
template <class Model, class Loss, class Data>
void fit(Training<Model>& run, const Loss& loss, Data data, const Data& validation,
         const TrainOptions& options) {
  const Index count = row_count(data);
  const bool validates = row_count(validation) > 0;
  check_options(options, count, row_count(validation));
  if (run.rows_done > 0 && run.order.size() != count) {
    fail("train", "stopped within an epoch of {} rows, but now has {}.", run.order.size(), count);
  }
  for_each_leaf(data, [](Tensor& leaf) { leaf = dense(leaf); });
  if (!run.rng) run.rng = Rng(options.seed).split();  // apart from a stream that made the model
  require_same_on_ranks("train", tensors_of(std::tie(run.model, run.rng, data, validation)));
  const Updater updater(parameters(run.model), options);
  const auto validation_loss = validator<Model>(loss, validation, options.batch_size);

  // Gives {loss, gradients, their norm}, and advances `rng` and the model's running statistics.
  const auto differentiate =
      compile_closure([&](Model& model, Rng& rng, const Data& all, const Tensor& rows) {
        Context context(model, rng);
        const auto objective = [&](const Tensors& values) {
          const Tensors weights = updater.with_trainable(parameters(model), values);
          return loss_on_rows(loss, with_parameters(model, weights), all, rows, context);
        };
        const auto [value, gradients] =
            value_and_grad(objective, updater.trainable(parameters(model)));
        context.commit(model);
        return std::tuple(value, gradients, total_norm(gradients));
      });

  History& history = run.history;
  const auto take_step = [&](const Tensor& rows, double done) {
    Model next = run.model;
    Rng rng = *run.rng;
    const auto [value, gradients, length] = differentiate(next, rng, data, rows);
    const Tensors weights = parameters(next);
    if (!std::isfinite(value.item()) || !std::isfinite(length.item())) {
      explain_not_finite(fmt::format("at step {} the loss is {:g} and its gradient has norm {:g}",
                                     history.steps + 1, value.item(), length.item()),
                         tensors_of(data), rows, weights,
                         [&] { differentiate(next = run.model, rng = *run.rng, data, rows); });
    }
    const Tensors values = updater(run.optimizer, updater.trainable(weights), gradients, done);
    run.model = with_parameters(std::move(next), updater.with_trainable(weights, values));
    run.rng = rng;
    ++history.steps;
    return value.item();
  };

  const auto finish_epoch = [&] {
    history.train_loss.push_back(run.loss_sum / static_cast<double>(count));
    run.loss_sum = run.rows_done = 0;
    if (!validates) return;
    const double value = validation_loss(run.model);
    if (std::isnan(value)) {
      explain_not_finite(fmt::format("after step {} the validation loss is NaN", history.steps),
                         tensors_of(validation), {}, parameters(run.model),
                         [&] { validation_loss(run.model); });
    }
    if (history.add_validation_loss(value)) run.best = run.model;
  };

  const Index batches = batch_count(options.batch_size, count);
  const Index steps = options.epochs * batches;
  history.interrupted = false;
  while (!history.is_over(options) && !history.interrupted) {
    const Index start = run.rows_done;
    const Index stop = batch_end(start, options.batch_size, count);
    if (start == 0) run.order = batches > 1 ? run.rng->permutation(count) : Tensor{};
    const Tensor rows = run.order.defined() ? slice(run.order, 0, start, stop) : Tensor{};
    const double value = take_step(rows, std::min(1.0 * history.steps / steps, 1.0));
    run.loss_sum += value * static_cast<double>(stop - start);
    run.rows_done = stop;
    if (stop == count) finish_epoch();
    const TrainProgress now{history.steps, steps, history.epochs(), stop == count, value};
    if (options.monitor) history.interrupted = !is_true_on_all_ranks(options.monitor(now));
  }
  require_same_on_ranks("the end of train", parameters(run.model));
  history.eager_reason = differentiate.eager_reason();
}

// A whole run. With validation data, `model` ends with the weights of the best epoch.
template <class Model, class Loss, class Data>
History train(Model& model, const Loss& loss, const Data& data, const Data& validation,
              const TrainOptions& options) {
  Training<Model> run{model};
  fit(run, loss, data, validation, options);
  model = options.keep_best && run.history.best_epoch > 0 ? run.best : run.model;
  return run.history;
}

template <class Model, class Loss, class Data>
History train(Model& model, const Loss& loss, const Data& data, const TrainOptions& options = {}) {
  return train(model, loss, data, Data{}, options);
}

}  // namespace reel::nn
