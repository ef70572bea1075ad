// Recursive descent with Python's precedence. After the first error every token reads as the end,
// so the descent unwinds by itself and no step needs to check the one before.
#include "tracker/rules/engine/criteria_tree.h"

#include "base/text/nearest.h"
#include "tracker/rules/engine/criteria_tokens.h"

#include <string.h>

typedef struct {
    Criteria *criteria;
    Token token;
    char *parameter;
    const StoredRule *stored;
    guint stored_count;
    int depth;
    GError *error;
} Parser;

typedef struct {
    const char *text;
    TermKind kind;
} Operator;

typedef Term *(*Step)(Parser *parser);

static Term *parse_expression(Parser *parser);

static Term *add_term(Parser *parser, Term term) {
    Term *added = g_memdup2(&term, sizeof term);
    g_ptr_array_add(parser->criteria->terms, added);
    return added;
}

G_GNUC_PRINTF(2, 3) static Term *fail(Parser *parser, const char *format, ...) {
    if (parser->error == NULL) {
        va_list arguments;
        va_start(arguments, format);
        parser->error = g_error_new_valist(RULES_ERROR, 0, format, arguments);
        va_end(arguments);
    }
    parser->token = token_read("");
    return add_term(parser, (Term){.kind = TERM_NUMBER});
}

static Term *refuse_token(Parser *parser, const char *expected) {
    const Token *token = &parser->token;
    if (token->kind == TOKEN_END) {
        return fail(parser, "it ends early; expected %s", expected);
    }
    return fail(parser, "'%.*s' is not allowed at column %td; expected %s", (int)token->length,
                token->start, token->start - parser->criteria->text + 1, expected);
}

static void advance(Parser *parser) {
    parser->token = token_read(parser->token.start + parser->token.length);
}

static bool take(Parser *parser, const char *text) {
    bool found = token_is(&parser->token, text);
    if (found) {
        advance(parser);
    }
    return found;
}

static void expect(Parser *parser, const char *text) {
    if (!take(parser, text)) {
        g_autofree char *quoted = g_strdup_printf("'%s'", text);
        refuse_token(parser, quoted);
    }
}

static const Operator *take_operator(Parser *parser, const Operator *operators) {
    for (; operators->text != NULL; operators++) {
        if (take(parser, operators->text)) {
            return operators;
        }
    }
    return NULL;
}

static Term *descend(Parser *parser, Step step) {
    if (parser->depth == CRITERIA_DEPTH_LIMIT) {
        return fail(parser, "it nests deeper than %d levels; simplify it", CRITERIA_DEPTH_LIMIT);
    }
    parser->depth++;
    Term *term = step(parser);
    parser->depth--;
    return term;
}

// Reads `["name"]`. NULL after an error.
static const StoredRule *parse_subscript(Parser *parser) {
    expect(parser, "[");
    if (parser->token.kind != TOKEN_STRING) {
        refuse_token(parser, "a rule's name in quotes");
        return NULL;
    }
    g_autofree char *name = g_strndup(parser->token.start + 1, parser->token.length - 2);
    advance(parser);
    expect(parser, "]");
    g_autofree const char **known = g_new0(const char *, parser->stored_count + 1);
    for (guint i = 0; i < parser->stored_count; i++) {
        known[i] = parser->stored[i].name;
        if (strcmp(known[i], name) == 0) {
            return &parser->stored[i];
        }
    }
    const char *nearest = nearest_name(name, known);
    if (nearest != NULL) {
        fail(parser, "'%s' is not an earlier stored rule; did you mean '%s'?", name, nearest);
    } else {
        fail(parser, "'%s' is not an earlier stored rule; put it first, with 'store: true'", name);
    }
    return NULL;
}

static Term *parse_parameter(Parser *parser) {
    if (parser->stored == NULL) {
        return add_term(parser, (Term){.kind = TERM_PARAMETER});
    }
    const StoredRule *rule = parse_subscript(parser);
    if (rule != NULL && rule->has_values) {
        return fail(parser,
                    "'%s' stores values, not a count; take min, max, sum or len of %s[\"%s\"]"
                    ".values()",
                    rule->name, parser->parameter, rule->name);
    }
    return add_term(parser, (Term){.kind = TERM_STORED_COUNT, .slot = rule ? rule->slot : 0});
}

// Reads `label["name"].values()` as the argument of a function that gives `kind`. NULL, with
// nothing read, if something else follows.
static Term *parse_stored_values(Parser *parser, TermKind kind) {
    Token start = parser->token;
    if (parser->stored == NULL || !take(parser, parser->parameter)) {
        return NULL;
    }
    const StoredRule *rule = parse_subscript(parser);
    if (rule == NULL) {
        return NULL;
    }
    if (!rule->has_values) {
        if (token_is(&parser->token, ".")) {
            return fail(parser,
                        "'%s' stores a count, not values; remove its criteria to store them",
                        rule->name);
        }
        parser->token = parser->error == NULL ? start : parser->token;
        return NULL;
    }
    if (kind != TERM_STORED_COUNT || token_is(&parser->token, ".")) {
        static const char *const call[] = {".", "values", "(", ")"};
        for (size_t i = 0; i < G_N_ELEMENTS(call); i++) {
            if (!take(parser, call[i])) {
                return refuse_token(parser, "'.values()'");
            }
        }
    }
    return add_term(parser, (Term){.kind = kind, .slot = rule->slot});
}

static Term *parse_arguments(Parser *parser, const Operator *function) {
    Term *term = descend(parser, parse_expression);
    if (function->kind == TERM_ABS || function->kind == TERM_BOOL) {
        return add_term(parser, (Term){.kind = function->kind, .left = term});
    }
    bool picks = function->kind == TERM_STORED_MIN || function->kind == TERM_STORED_MAX;
    if (!picks || !token_is(&parser->token, ",")) {
        return fail(parser, "%s takes a stored rule's .values()%s", function->text,
                    picks ? ", or two or more numbers" : "");
    }
    TermKind kind = function->kind == TERM_STORED_MIN ? TERM_MIN : TERM_MAX;
    while (take(parser, ",")) {
        const Term *next = descend(parser, parse_expression);
        term = add_term(parser, (Term){.kind = kind, .left = term, .right = next});
    }
    return term;
}

static Term *parse_call(Parser *parser, const Operator *function) {
    expect(parser, "(");
    Term *term =
        function->kind >= TERM_STORED_COUNT ? parse_stored_values(parser, function->kind) : NULL;
    term = term != NULL ? term : parse_arguments(parser, function);
    expect(parser, ")");
    return term;
}

static Term *parse_atom(Parser *parser) {
    static const Operator functions[] = {
        {"abs", TERM_ABS},
        {"bool", TERM_BOOL},
        {"min", TERM_STORED_MIN},
        {"max", TERM_STORED_MAX},
        {"sum", TERM_STORED_SUM},
        {"len", TERM_STORED_COUNT},
        {0},
    };
    Token token = parser->token;
    if (token.kind == TOKEN_NUMBER) {
        advance(parser);
        return add_term(parser, (Term){.kind = TERM_NUMBER, .number = token.number});
    }
    if (take(parser, "True") || take(parser, "False")) {
        return add_term(parser, (Term){.kind = TERM_BOOLEAN, .number = token_is(&token, "True")});
    }
    if (take(parser, "(")) {
        Term *inner = descend(parser, parse_expression);
        expect(parser, ")");
        return inner;
    }
    if (take(parser, parser->parameter)) {
        return parse_parameter(parser);
    }
    const Operator *function = take_operator(parser, functions);
    if (function != NULL) {
        return parse_call(parser, function);
    }
    g_autofree char *expected =
        g_strdup_printf("a number, %s, abs, bool, len, max, min or sum", parser->parameter);
    return refuse_token(parser, expected);
}

static Term *parse_signed(Parser *parser) {
    if (take(parser, "-")) {
        return add_term(parser, (Term){.kind = TERM_NEGATE, .left = descend(parser, parse_signed)});
    }
    return take(parser, "+") ? descend(parser, parse_signed) : parse_atom(parser);
}

static Term *parse_left_to_right(Parser *parser, const Operator *operators, Step operand) {
    Term *term = operand(parser);
    for (const Operator *found; (found = take_operator(parser, operators)) != NULL;) {
        term =
            add_term(parser, (Term){.kind = found->kind, .left = term, .right = operand(parser)});
    }
    return term;
}

static Term *parse_product(Parser *parser) {
    static const Operator operators[] = {{"*", TERM_MULTIPLY}, {"/", TERM_DIVIDE}, {0}};
    return parse_left_to_right(parser, operators, parse_signed);
}

static Term *parse_sum(Parser *parser) {
    static const Operator operators[] = {{"+", TERM_ADD}, {"-", TERM_SUBTRACT}, {0}};
    return parse_left_to_right(parser, operators, parse_product);
}

static Term *parse_comparison(Parser *parser) {
    static const Operator operators[] = {
        {"<", TERM_LESS},
        {"<=", TERM_LESS_EQUAL},
        {">", TERM_GREATER},
        {">=", TERM_GREATER_EQUAL},
        {"==", TERM_EQUAL},
        {"!=", TERM_NOT_EQUAL},
        {0},
    };
    Term *first = parse_sum(parser);
    Term chain = {.kind = TERM_CHAIN, .left = first};
    Term *last = &chain;
    for (const Operator *found; (found = take_operator(parser, operators)) != NULL;) {
        Term *link = add_term(parser, (Term){.kind = found->kind, .left = parse_sum(parser)});
        last->right = link;
        last = link;
    }
    return chain.right != NULL ? add_term(parser, chain) : first;
}

static Term *parse_negation(Parser *parser) {
    if (take(parser, "not")) {
        return add_term(parser, (Term){.kind = TERM_NOT, .left = descend(parser, parse_negation)});
    }
    return parse_comparison(parser);
}

static Term *parse_conjunction(Parser *parser) {
    static const Operator operators[] = {{"and", TERM_AND}, {0}};
    return parse_left_to_right(parser, operators, parse_negation);
}

static Term *parse_disjunction(Parser *parser) {
    static const Operator operators[] = {{"or", TERM_OR}, {0}};
    return parse_left_to_right(parser, operators, parse_conjunction);
}

static Term *parse_expression(Parser *parser) {
    Term *first = parse_disjunction(parser);
    if (!take(parser, "if")) {
        return first;
    }
    Term choice = {.kind = TERM_CHOICE, .left = first, .condition = parse_disjunction(parser)};
    expect(parser, "else");
    choice.right = descend(parser, parse_expression);
    return add_term(parser, choice);
}

// Reads `lambda NAME:` if it is there.
static char *parse_parameter_name(Parser *parser) {
    if (take(parser, "lambda")) {
        Token name = parser->token;
        if (name.kind == TOKEN_NAME) {
            advance(parser);
            expect(parser, ":");
            return g_strndup(name.start, name.length);
        }
        refuse_token(parser, "the parameter's name");
    }
    return g_strdup(parser->stored != NULL ? "label" : "x");
}

Criteria *criteria_tree_parse(const char *text, const StoredRule *stored, guint stored_count,
                              GError **error) {
    if (strlen(text) > CRITERIA_LENGTH_LIMIT) {
        g_set_error(error, RULES_ERROR, 0, "it is longer than %d bytes; split the rule",
                    CRITERIA_LENGTH_LIMIT);
        return NULL;
    }
    g_autoptr(Criteria) criteria = g_new0(Criteria, 1);
    criteria->text = g_strdup(text);
    criteria->terms = g_ptr_array_new_with_free_func(g_free);
    Parser parser = {.criteria = criteria,
                     .token = token_read(criteria->text),
                     .stored = stored,
                     .stored_count = stored_count};
    parser.parameter = parse_parameter_name(&parser);
    criteria->root = parse_expression(&parser);
    if (parser.token.kind != TOKEN_END) {
        refuse_token(&parser, "one of + - * / < <= > >= == != and or if");
    }
    g_free(parser.parameter);
    if (parser.error != NULL) {
        g_propagate_error(error, parser.error);
        return NULL;
    }
    return g_steal_pointer(&criteria);
}
