#include "periods/ingest.h"

#include <ctype.h>
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/version.h"

#define CONNECT_TIMEOUT_S 10L
#define TIMEOUT_S         60L
#define MAX_TOKEN_BYTES   8192
#define BYTE_ORDER_MARK   "\xef\xbb\xbf"

#define CURL_FUNCTIONS(F)                                                                          \
	F(easy_init)                                                                               \
	F(easy_setopt)                                                                             \
	F(easy_perform)                                                                            \
	F(easy_getinfo)                                                                            \
	F(easy_cleanup)                                                                            \
	F(easy_strerror)                                                                           \
	F(url)                                                                                     \
	F(url_set) F(url_get) F(url_dup) F(url_cleanup) F(free) F(slist_append) F(slist_free_all)

struct ingest {
#define DECLARE(name) typeof(curl_##name) *(name);
	CURL_FUNCTIONS(DECLARE)
	const struct push_options *options;
	CURL *handle;
	CURLU *address; /* with all of the query but the times */
	char reply[200], detail[CURL_ERROR_SIZE];
};

static int load_library(struct ingest *ingest, struct error *err)
{
#ifdef EBPROF_STATIC
	(void)ingest;
	return fail(err, ENOTSUP,
		    "the static ebprof has no libcurl, which --push needs; use the ordinary one");
#else
	void *library = dlopen("libcurl.so.4", RTLD_NOW);

	if (!library)
		return fail(err, ENOENT,
			    "--push needs libcurl.so.4; install the package libcurl4, or libcurl");
#define LOAD(name) (ingest->name = dlsym(library, "curl_" #name)) &&
	return CURL_FUNCTIONS(LOAD) true ? 0
					 : fail(err, ENOENT, "--push needs libcurl 7.62 or later");
#endif
}

/* The caller frees it. It is read for each request, since tokens are renewed. */
static char *read_token(const char *path, struct error *err)
{
	AUTO_FREE char *text = file_text("%s", path);

	if (!text) {
		error_set(err, errno, "cannot read the token in %s: %m", path);
		return NULL;
	}

	char *token = text + (text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
	size_t length = 0;

	token += strspn(token, " \t\r\n");
	token += text_starts(token, "Bearer ") ? strlen("Bearer ") : 0;
	while (isgraph((unsigned char)token[length]))
		length++;
	if (length && length <= MAX_TOKEN_BYTES &&
	    !token[length + strspn(token + length, " \t\r\n")])
		return alloc_printf("%.*s", (int)length, token);
	error_set(
		err, EINVAL,
		"%s must hold only a token or USER:PASSWORD, on one line of up to 8,192 ASCII characters; save it as UTF-8",
		path);
	return NULL;
}

static const char *label_value(const struct push_options *options, const char *key)
{
	vec_each (label, &options->labels)
		if (text_starts(*label, key) && (*label)[strlen(key)] == '=')
			return *label + strlen(key) + 1;
	return NULL;
}

static void put_plain(struct buffer *out, const char *text)
{
	for (; *text; text++)
		vec_push(out, isalnum((unsigned char)*text) || strchr("-._", *text) ? (uint8_t)*text
										    : '_');
}

/* As in name=app{host=a,env=b}. The caller frees it. */
static char *series_name(const struct push_options *options)
{
	struct buffer name = {};

	buffer_put(&name, "name=", strlen("name="));
	put_plain(&name, label_value(options, "service_name") ?: options->service);
	buffer_put(&name, "{node=", strlen("{node="));
	put_plain(&name, label_value(options, "node") ?: options->node);
	vec_each (label, &options->labels) {
		if (text_starts(*label, "node="))
			continue;
		vec_push(&name, ',');
		buffer_put(&name, *label, strlen(*label));
	}
	buffer_put(&name, "}", sizeof("}"));
	return (char *)name.items;
}

static void add_query(const struct ingest *ingest, CURLU *address, const char *parameter)
{
	ingest->url_set(address, CURLUPART_QUERY, parameter, CURLU_APPENDQUERY | CURLU_URLENCODE);
}

static int make_address(struct ingest *ingest, struct error *err)
{
	const char *url = ingest->options->url;
	AUTO_FREE char *name = series_name(ingest->options);
	char *path = NULL;

	ingest->address = ingest->url();
	if ((!text_starts(url, "http://") && !text_starts(url, "https://")) ||
	    ingest->url_set(ingest->address, CURLUPART_URL, url, 0) ||
	    ingest->url_get(ingest->address, CURLUPART_PATH, &path, 0))
		return fail(
			err, EINVAL,
			"--push takes the server's address, such as http://localhost:4040 or https://profiles.example.com");
	if (text_ends(path, "/"))
		path[strlen(path) - 1] = 0;

	AUTO_FREE char *whole =
		alloc_printf("%s%s", path, text_ends(path, "/ingest") ? "" : "/ingest");

	ingest->free(path);
	ingest->url_set(ingest->address, CURLUPART_PATH, whole, 0);
	add_query(ingest, ingest->address, name);
	add_query(ingest, ingest->address, "format=pprof");
	add_query(ingest, ingest->address, "spyName=ebprof");
	return 0;
}

static size_t keep_reply(char *bytes, size_t size, size_t count, void *context)
{
	struct ingest *ingest = context;
	size_t length = strlen(ingest->reply);

	snprintf(ingest->reply + length, sizeof(ingest->reply) - length, "%.*s",
		 (int)(size * count), bytes);
	return size * count;
}

static int is_too_late(void *deadline_ns, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
	(void)a, (void)b, (void)c, (void)d;
	return monotonic_ns() >= *(const _Atomic uint64_t *)deadline_ns;
}

#define SET(option, value) ingest->easy_setopt(ingest->handle, CURLOPT_##option, value)

struct ingest *ingest_new(const struct push_options *options, struct error *err)
{
	CLEANUP(ingest_cleanup) struct ingest *ingest = alloc_zeroed(1, sizeof(*ingest));
	AUTO_FREE char *token = options->token_path ? read_token(options->token_path, err) : NULL;

	ingest->options = options;
	if ((options->token_path && !token) || load_library(ingest, err) ||
	    make_address(ingest, err))
		return NULL;
	if (options->ca_path && access(options->ca_path, R_OK)) {
		error_set(err, errno, "cannot read --push-ca %s: %m", options->ca_path);
		return NULL;
	}
	ingest->handle = ingest->easy_init();
	if (options->ca_path)
		SET(CAINFO, options->ca_path);
	SET(USERAGENT, "ebprof/" EBPROF_VERSION);
	SET(NOSIGNAL, 1L);
	SET(CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
	SET(TIMEOUT, TIMEOUT_S);
	SET(ERRORBUFFER, ingest->detail);
	SET(WRITEFUNCTION, keep_reply);
	SET(WRITEDATA, ingest);
	SET(XFERINFOFUNCTION, is_too_late);
	SET(NOPROGRESS, 0L);
	return TAKE(ingest);
}

static struct curl_slist *with_header(const struct ingest *ingest, struct curl_slist *headers,
				      const char *name, const char *value)
{
	AUTO_FREE char *line = value ? alloc_printf("%s%s", name, value) : NULL;

	return line ? ingest->slist_append(headers, line) : headers;
}

static CURLcode post(struct ingest *ingest, const struct push_body *body, const char *token)
{
	AUTO_FREE char *from = alloc_printf("from=%" PRIu64, body->unix_time_ns / NS_PER_S);
	AUTO_FREE char *until =
		alloc_printf("until=%" PRIu64,
			     (body->unix_time_ns + MAX(body->duration_ns, NS_PER_S)) / NS_PER_S);
	const char *password = token && strchr(token, ':') ? token : NULL;
	CURLU *address = ingest->url_dup(ingest->address);
	struct curl_slist *headers =
		with_header(ingest, NULL, "Content-Type: ", "application/octet-stream");

	headers = with_header(ingest, headers, "Expect:", "");
	headers = with_header(ingest, headers, "Authorization: Bearer ", password ? NULL : token);
	headers = with_header(ingest, headers, "X-Scope-OrgID: ", ingest->options->tenant);
	add_query(ingest, address, from);
	add_query(ingest, address, until);
	SET(CURLU, address);
	SET(USERPWD, password);
	SET(HTTPHEADER, headers);
	SET(POSTFIELDSIZE, (long)body->size);
	SET(POSTFIELDS, body->bytes);
	*ingest->reply = *ingest->detail = 0;

	CURLcode code = ingest->easy_perform(ingest->handle);

	ingest->slist_free_all(headers);
	ingest->url_cleanup(address);
	return code;
}

enum delivery ingest_send(struct ingest *ingest, const struct push_body *body,
			  const _Atomic uint64_t *deadline_ns, struct error *err)
{
	const char *token_path = ingest->options->token_path;
	AUTO_FREE char *token = token_path ? read_token(token_path, err) : NULL;
	long status = 0;

	if (token_path && !token)
		return FAILED;
	SET(XFERINFODATA, deadline_ns);

	CURLcode code = post(ingest, body, token);

	if (code) {
		error_set(err, EIO, "%s%s",
			  code == CURLE_ABORTED_BY_CALLBACK ? "the server did not answer in time"
			  : *ingest->detail                 ? ingest->detail
							    : ingest->easy_strerror(code),
			  code == CURLE_PEER_FAILED_VERIFICATION
				  ? "; --push-ca names another authority"
				  : "");
		return FAILED;
	}
	ingest->easy_getinfo(ingest->handle, CURLINFO_RESPONSE_CODE, &status);
	error_set(err, EIO, "the server answered %ld (%.*s)%s", status,
		  (int)strcspn(ingest->reply, "\r\n"), ingest->reply,
		  status == 401 || status == 403 ? "; check --push-token and --push-tenant" : "");
	if (status / 100 == 2)
		return DELIVERED;
	return status == 400 || status == 413 || status == 422 ? REFUSED : FAILED;
}

void ingest_free(struct ingest *ingest)
{
	if (ingest && ingest->handle)
		ingest->easy_cleanup(ingest->handle);
	if (ingest && ingest->address)
		ingest->url_cleanup(ingest->address);
	free(ingest);
}
