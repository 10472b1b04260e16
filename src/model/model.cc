#include "model/model.h"

#include "matrix/matrix_io.h"
#include "table/codec.h"

namespace jebena {

void NnetModel::Check() const {
  if (!transitions) return;
  const int outputs = network.DimOf(Node::kOutput, "output");
  if (outputs != transitions->num_pdfs()) {
    Fail("the tree has {} pdfs, but the network's node 'output' has dimension {}", transitions->num_pdfs(),
         outputs);
  }
  if (!priors.empty() && priors.size() != outputs)
    Fail("there are {} priors for {} pdfs", priors.size(), outputs);
}

NnetModel NnetModel::Read(Reader& in) {
  NnetModel model;
  if (in.PeekToken() == "<TransitionModel>") model.transitions = TransitionModel::Read(in);
  model.network = Network::Read(in);
  if (model.transitions) {
    // The context follows from the network.
    for (const char* side : {"<LeftContext>", "<RightContext>"}) {
      in.Expect(side);
      in.Int();
    }
    in.Expect("<Priors>");
    model.priors = ReadVector(in);
  }
  model.Check();
  return model;
}

void NnetModel::Write(Writer& out) const {
  Check();
  if (transitions) transitions->Write(out);
  network.Write(out);
  if (!transitions) return;
  const FrameContext context = ReachOf(network.Shapes()).context;
  out.Token("<LeftContext>").Int(context.left).Token("<RightContext>").Int(context.right);
  WriteVector(out.Token("<Priors>"), priors);
}

Network ReadNetwork(const std::string& name) { return ReadObject<NnetModel>(name).network; }

NnetModel ReadAcousticModel(const std::string& name) {
  auto model = ReadObject<NnetModel>(name);
  if (!model.transitions) Fail("{} is a raw network; nnet3-am-init makes an acoustic model of it", name);
  return model;
}

}  // namespace jebena
