#include "layers/component.h"

#include <cmath>

#include "layers/fields.h"

namespace jebena {
namespace {

// Version 1 has at most one parameter, with no name and no rules.
bool FitsVersion1(const Component& c) {
  for (size_t i = 0; i < c.settings.all.size(); ++i) {
    if (c.settings.all[i].use == Setting::kSinceVersion2 &&
        c.settings.all[i].value != c.type->settings.all[i].value)
      return false;
  }
  return std::ranges::all_of(c.parameters, [](const Parameter& p) {
    return p.name.empty() && p.rules == Parameter::Rules() && !p.int8;
  });
}

// The files of our own types.
void TransferOwn(Component& c, Fields& fields) {
  constexpr int kVersion = 2;
  int version = FitsVersion1(c) ? 1 : kVersion;
  fields.Always("<Version>", version);
  if (version < 1 || version > kVersion)
    Fail("its format has version {}, and this release reads up to version {}", version, kVersion);
  for (Setting& setting : c.settings.all) {
    if (setting.use == Setting::kForInit || (setting.use == Setting::kSinceVersion2 && version < 2)) continue;
    std::visit([&](auto& value) { fields.Always(fmt::format("<{}>", setting.name), value); }, setting.value);
  }
  for (size_t i = 0; fields.Has(version == 1 ? "<Params>" : "<Rules>", i < c.parameters.size()); ++i) {
    Parameter& p = fields.reading() ? c.parameters.emplace_back() : c.parameters[i];
    if (version > 1) {
      fields.Always("<Rules>", p.rules.rate, p.rules.rate_factor, p.rules.max_change, p.rules.l2);
      fields.Unless("<Name>", p.name, "");
    }
    if (!fields.Int8(p)) fields.Always("<Params>", p.values);
  }
}

void Transfer(Component& c, Fields fields) {
  (c.is_kaldis() ? c.type->kaldi.transfer : TransferOwn)(c, fields);
}

}  // namespace

const std::vector<ComponentType>& ComponentTypes() {
  static const std::vector<ComponentType> kTypes = [] {
    std::vector<ComponentType> types;
#define JEBENA_COMPONENT(function) types.emplace_back(function()).name = #function;
#include "layers/table.inc"
#undef JEBENA_COMPONENT
    return types;
  }();
  return kTypes;
}

Component::Component(std::string_view type_name) {
  const auto found = std::ranges::find(ComponentTypes(), type_name, &ComponentType::name);
  if (found == ComponentTypes().end()) Fail("the component type {} is not supported", Excerpt(type_name));
  type = &*found;
  settings = type->settings;
}

void TakeRules(ConfigLine& line, Parameter::Rules& rules) {
  line.Update("learning-rate", rules.rate);
  line.Update("learning-rate-factor", rules.rate_factor);
  line.Update("max-change", rules.max_change);
  line.Update("l2-regularize", rules.l2);
}

Component Component::Init(ConfigLine& line, Random random) {
  Component c(line.Need<std::string>("type"));
  c.settings.Take(line);
  if (c.type->kaldi.init != nullptr) c.type->kaldi.init(c, line, random);
  c.Complete(&random);
  if (!c.is_kaldis() && !c.parameters.empty()) {
    Parameter::Rules rules;
    TakeRules(line, rules);
    for (Parameter& parameter : c.parameters) parameter.rules = rules;
  }
  c.Check();
  return c;
}

Component Component::Read(Reader& in) {
  const std::string opening = in.Token();
  if (!opening.starts_with('<') || !opening.ends_with('>'))
    Fail("expected a component, found {}", Excerpt(opening));
  Component c(opening.substr(1, opening.size() - 2));
  Transfer(c, Fields(in));
  in.Expect(fmt::format("</{}>", c.type->name));
  c.Complete(nullptr);
  return c;
}

void Component::Write(Writer& out) const {
  out.Token(fmt::format("<{}>", type->name));
  // Fields are lent out for reading and writing alike.
  Transfer(const_cast<Component&>(*this), Fields(out));
  out.Token(fmt::format("</{}>", type->name));
}

void Component::Complete(Random* random) {
  Check();
  Graph graph;
  output_dim = type->apply(*this, Scope(parameters, random), graph.Input("input", InputDim())).cols();
  for (const Parameter& parameter : parameters) {
    if (std::ranges::count(graph.parameters, &parameter) == 0)
      Fail("its settings have no use for the parameters {}", parameter.name);
  }
}

int Component::InputDim() const {
  return type->input_dim ? type->input_dim(*this)
                         : settings.Int(settings.Has("input-dim") ? "input-dim" : "dim");
}

int Component::BlockDim() const {
  const int dim = InputDim(), block = settings.Has("block-dim") ? settings.Int("block-dim") : 0;
  if (block > 0 && dim % block != 0) Fail("its dimension is no multiple of its block-dim");
  return block > 0 ? block : dim;
}

bool Component::IsLike(const Component& other) const {
  const auto same_setting = [&](const Setting& a, const Setting& b) {
    const std::string_view key = a.name;
    return a.value == b.value || a.use == Setting::kForInit || key == "dropout-proportion" ||
           (is_kaldis() && key != "time-offsets");
  };
  const auto shape = [](const Parameter& p) { return std::tuple(p.name, p.values.rows(), p.values.cols()); };
  return type == other.type && InputDim() == other.InputDim() && BlockDim() == other.BlockDim() &&
         output_dim == other.output_dim &&
         std::ranges::equal(settings.all, other.settings.all, same_setting) &&
         std::ranges::equal(parameters, other.parameters, {}, shape, shape);
}

void Component::Check() const {
  settings.Check();
  for (const Parameter& p : parameters) {
    if (!AllFinite(p.values.values())) Fail("a parameter is not finite");
    if (!(p.rules.rate >= 0 && p.rules.rate_factor >= 0 && p.rules.max_change >= 0 && p.rules.l2 >= 0))
      Fail("its learning rate, max-change and l2-regularize must not be negative");
    const Parameter::NaturalGradient& n = p.natural;
    if (!(n.rank_in > 0 && n.rank_out >= 0 && n.update_period > 0 && n.history > 0 && n.alpha_in >= 0 &&
          n.alpha_out >= 0))
      Fail("its natural-gradient settings must be positive");
  }
  for (const Statistics& s : statistics) {
    const bool are_moments = s.kind == Statistics::kMoments;
    for (const std::vector<float>* values : {&s.mean, &s.second}) {
      if (std::ssize(*values) != (are_moments ? BlockDim() : UnitCount()) &&
          (are_moments || !values->empty()))
        Fail("its statistics do not have its dimension");
      if (are_moments && !(AllFinite(*values) && s.count >= 0)) Fail("its statistics are not finite");
    }
  }
}

std::string Component::Describe() const {
  if (is_kaldis()) return type->kaldi.describe != nullptr ? type->kaldi.describe(*this) : "";
  std::string text;
  for (const Setting& setting : settings.all) {
    if (setting.use != Setting::kForInit) text += fmt::format(", {}={}", setting.name, setting.Text());
  }
  if (!parameters.empty() && parameters[0].rules.rate_factor != 1)
    text += fmt::format(", learning-rate-factor={:g}", parameters[0].rules.rate_factor);
  return text;
}

}  // namespace jebena
