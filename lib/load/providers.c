#include "lib/load/providers.h"

#include "lib/log/provider.h"
#include "lib/record/provider.h"

const StepProvider *provider_chosen(SourceChoice choice) {
  return choice.log ? &log_provider : choice.recorded ? &recording_provider : NULL;
}

Plan *provider_open(Source *source, GError **error) {
  source->provider = provider_chosen(source->choice);
  return source_provider(source)->open(source, error);
}
