// What the operations of all steps have in common.
#pragma once

#include <set>

#include "nnet/operations.h"

namespace jebena {

// Rows of a source's gradient that all receive from the same links. Going backwards, the first step to reach
// a gradient overwrites it, and the others add.
struct Band {
  MatrixView gradient;
  float beta;
  std::vector<Plan::Link> links;  // Cut to the band's rows.
};

class StepOperation : public Operation {
 public:
  // `written` has the values whose gradients later steps have reached.
  StepOperation(const Workspace& workspace, const Plan::Step& step, std::set<int>& written);

 protected:
  template <class Type>
  Type* ComponentAt(int index) const {
    return index == Plan::kNone ? nullptr : &std::get<Type>(w_.network.components[index].component);
  }
  const RowLayout& LayoutOf(int value) const { return w_.plan.values[value].layout; }

  Workspace w_;
  Device& device_;
  const Plan::Step& step_;
  MatrixView x_, dx_, y_, dy_;
  std::vector<Band> bands_;
};

std::unique_ptr<Operation> BindMaskOperation(const Workspace& w, const Plan::Step& step,
                                             std::set<int>& written);
std::unique_ptr<Operation> BindSequenceOperation(const Workspace& w, const Plan::Step& step,
                                                 std::set<int>& written);

}  // namespace jebena
