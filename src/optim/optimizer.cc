#include "optim/optimizer.h"

#include "matrix/matrix_io.h"
#include "optim/kinds.h"

namespace jebena {
namespace {

constexpr const char* kWithoutFrozen = "<WithoutFrozen>";

void Check(const OptimizerOptions& options) {
  const std::string& name = options.name;
  const bool is_adam = name == "adam" || name == "adamw" || name == "nadam";
  if (!is_adam && name != "sgd" && !options.is_natural())
    Fail("--optimizer={} is none of sgd, adam, adamw, nadam and natural-gradient", name);
  if (name == "nadam" && options.beta1 == 0) Fail("Nadam needs a --beta1 above 0; without one, use Adam");
  for (const float keep : {options.momentum, options.beta1, options.beta2}) {
    if (!(keep >= 0 && keep < 1)) Fail("--momentum, --beta1 and --beta2 must be at least 0, and below 1");
  }
  if (is_adam && options.momentum != 0) Fail("--momentum is for sgd and natural-gradient; Adam's is --beta1");
  if (!(options.epsilon > 0)) Fail("--epsilon must be positive");
  if (!(options.weight_decay >= 0)) Fail("--weight-decay must not be negative");
  if (options.max_param_change < 0) Fail("--max-param-change must not be negative");
}

}  // namespace

void OptimizerOptions::Register(Options& options) {
  options.Add("optimizer", &name, "sgd, adam, adamw, nadam or natural-gradient");
  options.Add("momentum", &momentum, "The share of the last update that sgd and natural-gradient keep");
  options.Add("beta1", &beta1, "How much of its mean gradient Adam keeps at each step");
  options.Add("beta2", &beta2, "How much of its mean squared gradient Adam keeps at each step");
  options.Add("epsilon", &epsilon, "Added to Adam's divisor");
  options.Add("weight-decay", &weight_decay, "Pulls the parameters towards zero");
  options.Add("max-param-change", &max_param_change,
              "With natural-gradient, the longest update of all parameters together; 0 for no limit");
  options.Add("l2-regularize-factor", &l2_regularize_factor,
              "Scales the layers' l2 decay; 1 / jobs when their models are averaged");
}

std::unique_ptr<Optimizer> Optimizer::Make(Engine& engine, const OptimizerOptions& options) {
  Check(options);
  return (options.is_natural() ? MakeNaturalGradient : MakeDescent)(engine, options);
}

Optimizer::Bytes Optimizer::BytesFor(const Graph& graph, const OptimizerOptions& options) {
  Bytes total{};
  for (const Parameter* parameter : graph.parameters) {
    if (parameter->frozen()) continue;
    const Bytes own = (options.is_natural() ? NaturalGradientBytes : DescentBytes)(*parameter, options);
    total = {total.state + own.state + static_cast<int64_t>(parameter->values.values().size_bytes()),
             total.saved + own.saved};
  }
  return total;
}

int64_t Optimizer::ScratchBytes(const Graph& graph, const Plan& plan, const OptimizerOptions& options) {
  int64_t floats = 0;
  for (const Plan::Step& step : plan.steps) {
    for (const int i : step.parameters) {
      const Parameter& p = *graph.parameters[i];
      if (!step.learns || p.frozen()) continue;
      const int64_t longest =
          std::max({plan.values[step.output].rows(), step.needs.ones, p.values.rows(), p.values.cols()});
      if (IsPreconditioned(p, options))
        floats = std::max(floats, longest * std::max(p.natural.rank_in, p.natural.rank_out));
      if (p.rules.orthonormal != 0) floats = std::max<int64_t>(floats, std::ssize(p.values.values()));
    }
  }
  return floats * int64_t{sizeof(float)};
}

Work Optimizer::WorkOfStep(const Graph& graph, const Plan& plan, const OptimizerOptions& options,
                           double steps) {
  // The gradient's length, and then the parameters and two moments, read and written.
  constexpr double kPasses = 8;
  Work work;
  for (const Parameter* p : graph.parameters)
    work.floats += p->frozen() ? 0 : kPasses * p->rows() * p->cols();
  for (const Plan::Step& step : plan.steps) {
    for (const int i : step.parameters) {
      const Parameter& p = *graph.parameters[i];
      if (step.learns && !p.frozen() && IsPreconditioned(p, options))
        work += NaturalGradientWork(p, plan.values[step.output].rows(), steps);
    }
  }
  return work;
}

Optimizer::Optimizer(Engine& engine)
    : engine_(engine),
      device_(engine.device()),
      gradients_(device_, engine.graph().parameters),
      constraints_(engine.graph().parameters.size()) {
  for (int i = 0; i < count(); ++i) {
    const Parameter& p = parameter(i);
    if (!p.frozen() && p.rules.orthonormal != 0)
      constraints_[i].emplace(device_, engine.Parameters(i).Cols(0, p.weight_cols()), p.rules.orthonormal,
                              scratch_);
  }
}

void Optimizer::Constrain(int i) {
  if (constraints_[i]) constraints_[i]->Step();
}

void Optimizer::SaveMatrix(ConstMatrixView matrix, Writer& out) const {
  Matrix host(matrix.rows(), matrix.cols());
  device_.Download(matrix, host);
  device_.Synchronize();
  WriteMatrix(out, host);
}

void Optimizer::RestoreMatrix(Reader& in, MatrixView target) const {
  const Matrix host = ReadMatrix(in);
  if (target.empty()) return;
  if (host.rows() != target.rows() || host.cols() != target.cols())
    Fail("the optimiser's saved state is that of another network");
  device_.Upload(host, target);
}

void Optimizer::MarkFrozen(Writer& out) const {
  if (std::ranges::any_of(engine_.graph().parameters,
                          [](const Parameter* p) { return p->frozen() && !p->fixed; }))
    out.Token(kWithoutFrozen);
}

std::vector<int> Optimizer::SavedParameters(Reader& in) const {
  const bool without_frozen = in.Accept(kWithoutFrozen);
  std::vector<int> numbers;
  for (int i = 0; i < count(); ++i) {
    if (!(without_frozen ? parameter(i).frozen() : parameter(i).fixed)) numbers.push_back(i);
  }
  return numbers;
}

}  // namespace jebena
