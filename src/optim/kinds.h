// The optimisers that Optimizer::Make chooses from.
#pragma once

#include "optim/optimizer.h"

namespace jebena {

// SGD, and the kinds of Adam.
std::unique_ptr<Optimizer> MakeDescent(Engine& engine, const OptimizerOptions& options);
Optimizer::Bytes DescentBytes(const Parameter& parameter, const OptimizerOptions& options);

// Kaldi's SGD.
std::unique_ptr<Optimizer> MakeNaturalGradient(Engine& engine, const OptimizerOptions& options);
Optimizer::Bytes NaturalGradientBytes(const Parameter& parameter, const OptimizerOptions& options);
bool IsPreconditioned(const Parameter& parameter, const OptimizerOptions& options);

Work NaturalGradientWork(const Parameter& parameter, int rows, double steps);

}  // namespace jebena
