#include "nnet/engine.h"

#include "base/log.h"
#include "nnet/edit.h"
#include "nnet/plan_memory.h"

namespace jebena {
namespace {

Workspace Backwards(Workspace workspace) {
  workspace.backward = true;
  return workspace;
}

}  // namespace

Computation::Computation(Plan plan, Device& device, Network& network,
                         const std::vector<DeviceMatrix>& parameters, float* arena, ConstMatrixView ones)
    : plan_(std::move(plan)), workspace_{device, network, plan_, parameters, arena, ones, false, &random_} {
  if (std::ranges::any_of(plan_.values, &Plan::Value::recomputed))
    backward_ = BindOperations(Backwards(workspace_));
  forward_ =
      BindOperations(backward_.empty() && !plan_.backward.empty() ? Backwards(workspace_) : workspace_);
}

void Computation::Forward(Random random) {
  random_ = random;
  Run([&] {
    for (const auto& operation : forward_) operation->Forward(random);
  });
}

void Computation::Backward(GradientSink sink) {
  JEBENA_CHECK(plan_.request.mode == Mode::kTraining);
  Run([&] {
    for (const auto& [step, recompute] : plan_.backward) {
      Operation& operation = *(backward_.empty() ? forward_ : backward_)[step];
      recompute ? operation.Recompute() : operation.Backward(sink);
    }
  });
}

void Computation::Run(FunctionRef<void()> pass) {
  plan_.request.whole_sequences ? pass() : workspace_.device.Repeat(pass);
}

void Computation::RecordStatistics() {
  workspace_.device.Synchronize();
  for (const auto& operation : forward_) operation->RecordStatistics();
}

Engine::Engine(Device& device, Network network)
    : device_(device), network_(std::move(network)), parameters_(network_.components.size()) {
  UploadParameters();
}

void Engine::UploadParameters() {
  for (size_t i = 0; i < parameters_.size(); ++i) {
    Matrix* host = ParametersOf(network_.components[i].component);
    if (host == nullptr) continue;
    if (device_.own_memory()) {
      device_.Upload(*host, parameters_[i].Reshape(device_, host->rows(), host->cols()));
    } else {
      parameters_[i] = DeviceMatrix(*host);
    }
  }
}

const Network& Engine::Export() {
  if (!device_.own_memory()) return network_;
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (Matrix* host = ParametersOf(network_.components[i].component))
      device_.Download(parameters_[i].view(), *host);
  }
  device_.Synchronize();
  return network_;
}

void Engine::Import(Reader& in) {
  Network saved = Network::Read(in);
  CheckSameStructure(network_, saved);
  // Operations refer to the components and their parameters, so each is replaced where it lies.
  for (size_t i = 0; i < parameters_.size(); ++i) {
    if (Matrix* present = ParametersOf(network_.components[i].component)) {
      Matrix& fresh = *ParametersOf(saved.components[i].component);
      present->view().CopyFrom(fresh);
      fresh = std::move(*present);
    }
    network_.components[i] = std::move(saved.components[i]);
  }
  UploadParameters();
}

void Engine::LimitArena(size_t floats) {
  arena_limit_ = floats;
  if (arena_floats_ <= floats) return;
  computations_.clear();
  arena_.reset();
  arena_floats_ = 0;
}

Computation& Engine::Prepare(const Request& request) {
  constexpr size_t kPlansKept = 64;
  const auto known =
      std::ranges::find_if(computations_, [&](const Computation& c) { return c.plan().request == request; });
  if (known != computations_.end()) {
    computations_.splice(computations_.begin(), computations_, known);
    return computations_.front();
  }
  Plan plan = MakePlan(network_, request);
  EconomizeArena(plan, arena_limit_, device_);
  LogVerbose(1, "Planned {} sequences of up to {} output frames: {} steps in {:.1f} MB",
             request.lengths.size(), request.lengths[0], plan.steps.size(),
             static_cast<double>(plan.arena_floats * sizeof(float)) / 1e6);
  int rows = 0;
  for (const Plan::Step& step : plan.steps) {
    const Sliding* sliding = step.kind == Plan::Step::kConvolution
                                 ? SlidingOf(network_.components[step.component].component)
                                 : nullptr;
    rows = std::max(rows, plan.values[step.output].layout.rows() * (sliding ? sliding->output_height() : 1));
  }
  // Batches of whole sequences seldom have the same lengths twice.
  if (request.whole_sequences) computations_.clear();
  if (plan.arena_floats > arena_floats_) {
    computations_.clear();
    arena_.reset();
    arena_ = device_.Allocate(plan.arena_floats);
    arena_floats_ = plan.arena_floats;
  }
  if (rows > ones_.view().rows()) {
    computations_.clear();
    device_.Fill(1, ones_.Reshape(device_, rows, 1));
  }
  if (computations_.size() == kPlansKept) computations_.pop_back();
  return computations_.emplace_front(std::move(plan), device_, network_, parameters_, arena_.get(),
                                     ones_.view());
}

}  // namespace jebena
