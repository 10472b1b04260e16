// The mask is never stored: every pass draws it again from its key.
#include "ops/ops.h"

namespace jebena {
namespace {

class DropoutOp final : public Op {
 public:
  DropoutOp(float proportion, int64_t key) : proportion_(proportion), key_(key) {}

  const char* name() const override { return "Dropout"; }
  bool IsIdentity(Mode mode) const override { return mode != Mode::kTraining || proportion_ == 0; }
  void Forward(Pass& p) const override { Drop(p, p.x, p.y); }
  void Backward(Pass& p, Gradients&) const override { Drop(p, p.dy, p.dx); }

 private:
  void Drop(Pass& p, ConstMatrixView from, MatrixView to) const {
    p.device.DropElements(proportion_, p.random.For(key_).BitsAt(0), from, to);
  }

  float proportion_;
  int64_t key_;
};

}  // namespace

Tensor Dropout(const Tensor& x, float proportion) {
  if (!(proportion >= 0 && proportion < 1)) Fail("its dropout proportion of {} is out of range", proportion);
  return x.graph().Add(std::make_shared<DropoutOp>(proportion, x.graph().NewKey()), {x}, x.cols());
}

}  // namespace jebena
