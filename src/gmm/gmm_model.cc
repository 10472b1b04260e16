#include "gmm/gmm_model.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace jebena {

GmmModel GmmModel::Read(Reader& in) {
  GmmModel model{TransitionModel::Read(in), {}};
  if (in.PeekByte() == EOF || !in.Accept("<DIMENSION>")) {
    Fail("no GMMs follow the transition model; is this a neural network, or a transition model alone?");
  }
  const int dim = in.Int();
  in.Expect("<NUMPDFS>");
  for (int count = in.Count(); count > 0; --count) {
    model.pdfs.push_back(DiagGmm::Read(in));
    if (model.pdfs.back().dim() != dim) Fail("the GMMs differ in dimension; the model is damaged");
  }
  if (model.pdfs.empty() || model.pdfs.size() < model.transitions.num_pdfs()) {
    Fail("the model has {} GMMs for {} pdfs; it is damaged", model.pdfs.size(), model.transitions.num_pdfs());
  }
  return model;
}

void GmmModel::Write(Writer& out) const {
  transitions.Write(out);
  out.Token("<DIMENSION>").Int(dim()).Token("<NUMPDFS>").Int(static_cast<int>(pdfs.size()));
  for (const DiagGmm& gmm : pdfs) gmm.Write(out);
}

int GmmModel::NumGaussians() const {
  int count = 0;
  for (const DiagGmm& gmm : pdfs) count += gmm.size();
  return count;
}

int GmmModel::Boost(std::span<const int> phones, double factor) {
  if (!(factor > 0)) Fail("the boost must be positive");
  for (const int phone : phones) transitions.topology().HmmOf(phone);
  std::set<int> boosted;
  for (int id = 1; id <= transitions.num_ids(); ++id) {
    if (std::ranges::count(phones, transitions.Phone(id)) > 0) boosted.insert(transitions.Pdf(id));
  }
  for (const int pdf : boosted) {
    std::vector<Gaussian> components = pdfs[pdf].Components();
    for (Gaussian& gaussian : components) gaussian.weight *= factor;
    pdfs[pdf] = DiagGmm(components);
  }
  return static_cast<int>(boosted.size());
}

void GmmModel::TransformMeans(ConstMatrixView transform) {
  const int size = dim();
  if (transform.rows() != size || (transform.cols() != size && transform.cols() != size + 1)) {
    Fail("a transform of {} x {} does not fit means of dimension {}", transform.rows(), transform.cols(),
         size);
  }
  for (DiagGmm& gmm : pdfs) {
    std::vector<Gaussian> components = gmm.Components();
    for (Gaussian& gaussian : components) {
      const std::vector<double> old = gaussian.mean;
      for (int d = 0; d < size; ++d) {
        const double offset = transform.cols() > size ? transform(d, size) : 0;
        gaussian.mean[d] = std::inner_product(old.begin(), old.end(), transform.RowData(d), offset);
      }
    }
    gmm = DiagGmm(components);
  }
}

}  // namespace jebena
