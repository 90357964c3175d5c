// Makes a kernel's `run` a Node.js addon. Node-API is declared here, since its headers are not always installed.
typedef void *handle;
int napi_get_cb_info(handle env, handle info, size_t *count, handle *arguments, handle *self, void **data);
int napi_get_typedarray_info(handle env, handle array, int *type, size_t *length, void **data, handle *buffer, size_t *offset);
int napi_create_function(handle env, const char *name, size_t length, handle (*call)(handle, handle), void *data, handle *result);

// A load may reach this far beyond its address.
enum { REACH = 32768 };

// The grid has so many lines of one length, and a share is some of the vectors that they are cut into.
struct Share {
  u32 bindings, scratch, length, lines, first, end;
};

// Takes the heap and a Share, both as words. A line's last vector is filled up with copies of its last workgroup.
static handle run_share(handle env, handle info) {
  size_t count = 2, length;
  handle arguments[2];
  void *memory, *words;
  napi_get_cb_info(env, info, &count, arguments, 0, 0);
  napi_get_typedarray_info(env, arguments[0], 0, &length, &memory, 0, 0);
  napi_get_typedarray_info(env, arguments[1], 0, 0, &words, 0, 0);
  const struct Share *share = words;
  for (u32 vector = share->first; vector < share->end; vector++) {
    u32 places[GROUPS], first = vector / share->lines * GROUPS;
    for (u32 i = 0; i < GROUPS; i++) places[i] = first + i < share->length ? first + i : share->length - 1;
    run(memory, 4 * length - REACH, share->bindings, share->scratch, places, vector % share->lines);
  }
  return 0;
}

handle napi_register_module_v1(handle env, handle exports) {
  napi_create_function(env, "run", 3, run_share, 0, &exports);
  return exports;
}
