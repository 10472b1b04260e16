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

// Of a component of sequence_component.h.
template <class Type>
class SequenceOperation : public StepOperation {
 public:
  using StepOperation::StepOperation;

 protected:
  MatrixView Scratch() const { return step_.scratch == Plan::kNone ? MatrixView() : w_.Data(step_.scratch); }
  Block Ones(int rows, int col) const { return {w_.ones.Rows(0, rows), 0, col}; }

  SequenceOps& ops_ = device_.sequence_ops();
  const Type& c_ = *ComponentAt<Type>(step_.component);
  ConstMatrixView parameters_ = w_.parameters[step_.component].view();
};

std::unique_ptr<Operation> BindMaskOperation(const Workspace& w, const Plan::Step& step,
                                             std::set<int>& written);
std::unique_ptr<Operation> BindSequenceOperation(const Workspace& w, const Plan::Step& step,
                                                 std::set<int>& written);
std::unique_ptr<Operation> BindImageOperation(const Workspace& w, const Plan::Step& step,
                                              std::set<int>& written);

}  // namespace jebena
