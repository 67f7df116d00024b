/* The page of a diagnosis. */
#include "base/embed.h"
#include "render/common/page.h"
#include "render/diagnosis/formats.h"
#include "render/diagnosis/json.h"

EMBED_TEXT(diagnose_js, "user/web/diagnose.js");

void diagnosis_html(FILE *out, const struct diagnosis *diagnosis)
{
	print_page(out, "ebprof: diagnosis", diagnosis_document(diagnosis), false,
		   (const char *[]){ diagnose_js, NULL });
}
