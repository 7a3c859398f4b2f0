#include "fuzz.h"

#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *read_no_file(void *user, const char *path, size_t *length) {
  (void)user, (void)path;
  *length = 0;
  return NULL;
}

// A kernel may rightly run for hours.
static bool cancel(void *user, double fraction) {
  (void)user, (void)fraction;
  return false;
}

// Invalid IR is the compiler's own fault when it comes from Python, unless the text was taken for TTIR.
static void check_answer(TilecMessage message, bool is_python) {
  TilecMessage *answer = tilec_answer(&message, &(TilecHost){.read_file = read_no_file, .progress = cancel});
  if (!answer)
    abort();
  const char *bug = strstr(answer->json, "\"code\":\"internal-error\"");
  if (!bug && is_python && !strstr(answer->json, "\"file\":\"kernel.mlir\""))
    bug = strstr(answer->json, "\"code\":\"invalid-ir\"");
  if (bug) {
    fprintf(stderr, "tilec: %.600s\n", bug);
    abort();
  }
  free(answer);
}

void fuzz_message(TilecMessage message) { check_answer(message, false); }

void fuzz_source(const char *fields, const uint8_t *data, size_t size) {
  char *source = calloc(size + 1, 1);
  if (!source)
    abort();
  memcpy(source, data, size);
  cJSON *request = cJSON_Parse(fields);
  cJSON_AddStringToObject(request, "source", source);
  char *json = cJSON_PrintUnformatted(request);
  check_answer((TilecMessage){.json = json, .json_length = strlen(json)},
               strstr(fields, "\"assume\"") != NULL);
  cJSON_free(json);
  cJSON_Delete(request);
  free(source);
}
