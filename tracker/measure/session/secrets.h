// Keeps hook addresses, signing secrets and forge tokens from the programs that paceline starts.
#pragma once

#include "variants/config/config.h"

typedef struct Secrets Secrets;

// Takes them out of this process's environment until they are restored.
Secrets *secrets_hide(const Config *config);
// Also frees `secrets`.
void secrets_restore(Secrets *secrets);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Secrets, secrets_restore)
