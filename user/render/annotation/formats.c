#include "render/annotation/formats.h"

const struct annotation_format annotation_formats[] = {
	{ "text", annotation_text },
	{ "json", annotation_json },
	{},
};
