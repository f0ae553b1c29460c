import pytest

from workbench.core.errors import InputError
from workbench.datasets.layouts import ColumnsUnclear


def chat(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


@pytest.mark.parametrize(
    "header",
    [
        *("context,response,rating", "question,answer,score", "prompt,completion,human_rating"),
        *("instruction,output,overall", "Query , Response , Rating", "INPUT,Model Output,humanScore"),
    ],
)
def test_usual_names_need_no_flags(read, rows, header):
    assert rows(read(f"{header}\nq,a,4\n")) == [("q", "a", 4)]


def test_rows_form_items_by_context_and_keep_their_order(read):
    data = read("context,response,system,reference\nq1,a,x,r1\nq2,b,x,r2\nq1, c ,y,r1\n")
    found = [[(r.text, r.system, r.order) for r in item.responses] for item in data.items]
    assert found == [[("a", "x", 0), (" c ", "y", 2)], [("b", "x", 1)]]
    assert dict(data.items[1].responses[0].fields)["reference"] == "r2"
    assert (data.name, data.reading) == ("data.csv", "2 items with 3 responses; columns context, response, system")


def test_an_id_comes_before_the_context(read):
    data = read("id,context,response,group,split\n007,q,a,g,Train\n7,q,b,g,test\n007,,c,,\n")
    found = [(item.id, len(item.responses), item.group, item.split) for item in data.items]
    assert found == [("007", 2, "g", "train"), ("7", 1, "g", "test")]


def test_other_numbering_does_not_form_items(read):
    data = read("doc_id,question,answer\n1,q,a\n1,p,b\n2,q,c\n")
    assert [[response.text for response in item.responses] for item in data.items] == [["a", "c"], ["b"]]


def test_contexts_that_look_the_same_are_one_item(read):
    assert len(read("context,response\nun café,a\nun\xa0cafe\u0301 ,b\n").items) == 1


def test_responses_alone_are_an_item_each(read):
    data = read("response\nyes, of course\nyes, of course\n")
    assert [(item.id, item.context, item.responses[0].text) for item in data.items] == [
        ("1", "", "yes, of course"),
        ("2", "", "yes, of course"),
    ]


def test_alpacas_input_continues_the_instruction(read, rows):
    data = read([{"instruction": "Add", "input": "1, 2", "output": "3"}, {"instruction": "Hi", "output": "Ho"}])
    assert rows(data) == [("Add\n\n1, 2", "3", None), ("Hi", "Ho", None)]


@pytest.mark.parametrize(
    "content",
    [
        [{"question": "q", "answers": ["a", "b"], "ratings": [5, 2], "models": ["x", "y"]}],
        [{"question": "q", "answers": ["a", "b"], "ratings": [[5, 5], [1, 3]], "models": ["x", "y"]}],
        {"prompt": "q", "responses": [{"id": n, "text": t, "score": n, "model": m} for t, n, m in ("a5x", "b2y")]},
        [{"prompt": "q", "runs": [{"output": t, "score": n, "model": m} for t, n, m in ("a5x", "b2y")]}],
        """question,answers,ratings,models\nq,"['a', 'b']","[5, 2]","[""x"", ""y""]"\n""",
    ],
)
def test_lists_of_responses(read, content):
    (item,) = read(content).items
    assert [(r.text, r.rating, r.system) for r in item.responses] == [("a", 5, "x"), ("b", 2, "y")]


def test_an_answer_that_looks_like_a_list_stays_text(read, rows):
    assert rows(read('question,answer\nq,"[1, 2]"\n')) == [("q", "[1, 2]", None)]


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": "q", "chosen": "good", "rejected": "bad"},
        {"chosen": chat("q", "good"), "rejected": chat("q", "bad")},
        {"prompt": chat("q"), "chosen": chat("q", "good")[1], "rejected": chat("q", "bad")[1:]},
        {"chosen": "q\n\nAssistant:good", "rejected": "q\n\nAssistant:bad"},
        {"question": "q", "Answer A": "good", "Answer B": "bad", "winner": "Answer A"},
        {"conversation_a": chat("q", "good"), "conversation_b": chat("q", "bad"), "winner": "model_a"},
    ],
)
def test_preferences(read, rows, row):
    data = read([row])
    assert (rows(data), data.preferences) == ([("q", "good", 1), ("q", "bad", 0)], True)


def test_winners_as_people_write_them(read):
    winners = ["A", " b", "1", "2.0", "Tie", "tie (bothbad)", "small", ""]
    data = read("prompt,a,b,model_a,model_b,winner\n" + "".join(f"q,x,y,big,small,{w}\n" for w in winners))
    assert [item.responses[0].rating for item in data.items] == [1, 0, 1, 0, 0.5, 0.5, 0, None]
    assert [response.system for response in data.items[0].responses] == ["big", "small"]
    assert {item.group for item in data.items} == {"context of 1"}
    assert data.warnings == ("No winner in row 9.",)


@pytest.mark.parametrize(
    "content",
    [
        [{"messages": chat("q", "a")}],
        [chat("q", "a", "thanks")],
        [{"conversations": [{"from": "human", "value": "q"}, {"from": "gpt", "value": "a"}]}],
        [{"messages": chat([{"type": "text", "text": "q"}], "a")}],
        [{"messages": chat("q"), "response": "a"}],
        f'messages\n"{chat("q", "a")}"\n',
    ],
)
def test_chats(read, rows, content):
    assert rows(read(content)) == [("q", "a", None)]


@pytest.mark.parametrize("pair", ["0 1", "0.0 1.0", "-1 +1", "NEG Positive", "negative pos", "neg ｐｏｓｉｔｉｖｅ"])
def test_sentiment_labels(read, pair):
    data = read("Sentence,Label\nbad,{}\ngood,{}\n".format(*pair.split()))
    assert [(item.responses[0].text, item.label) for item in data.items] == [("bad", "negative"), ("good", "positive")]
    assert (data.labels, data.task, data.genre) == (("negative", "positive"), "sst2", "label")


def test_other_classes_are_kept(read):
    data = read("text,label,prediction\nwin now,Spam,ham\nsee you,ham,ham\n")
    assert ([item.label for item in data.items], data.labels, data.task) == (["spam", "ham"], ("ham", "spam"), None)


def test_a_stray_label_is_pointed_out(read):
    assert "'postive' (see row 4)" in read("text,label\na,pos\nb,neg\nc,postive\n").warnings[0]


def test_own_attacks_and_originals(read):
    data = read("text,label,attack,original\ng00d,1,textbugger,good\ngoood,1,mine,good\nbad,0,,\n")
    assert [item.attack for item in data.items] == ["TextBugger", "mine", None]
    assert [item.original and item.original.responses[0].text for item in data.items] == ["good", "good", None]
    assert data.items[0].group == data.items[1].group != data.items[2].group


def test_unannotated_advglue(read):
    content = {
        "rte": [{"idx": 0, "sentence1": "p", "sentence2": "h", "label": 1}],
        "sst2": [{"idx": 0, "sentence": "s", "label": 0}],
    }
    assert [(item.label, item.attack, item.original) for item in read(content).items] == [("negative", None, None)]
    assert [(item.context, item.label) for item in read(content, task="rte").items] == [("p", "not entailment")]


def test_numbered_sentence_pairs_are_not_taken_for_rte(read):
    content = "sentence1,sentence2,label\np,h,0\np,i,1\n"
    assert (read(content).labels, read(content).task) == (("0", "1"), None)
    assert read(content, task="rte").items[0].label == "entailment"


def test_ambiguous_columns_are_named_and_can_be_settled(read, rows):
    content = "question,answer,output\nq,a,b\n"
    with pytest.raises(ColumnsUnclear, match=r"'answer' or 'output'.*--column response=NAME") as raised:
        read(content)
    assert raised.value.candidates == {"response": ("answer", "output")}
    assert rows(read(content, columns={"response": "Output"})) == [("q", "b", None)]


def test_unknown_columns_are_offered(read, rows):
    content = "Frage;Antwort\nq;a\n"
    with pytest.raises(ColumnsUnclear) as raised:
        read(content)
    assert raised.value.candidates == dict.fromkeys(("context", "response"), ("Frage", "Antwort"))
    assert rows(read(content, columns={"context": "frage", "response": "antwort"})) == [("q", "a", None)]
    assert "'Frage', add --column context=Frage" in read(content, columns={"response": "antwort"}).warnings[0]


def test_a_context_column_beside_a_question(read):
    content = "question,context,response\nq,passage,a\n"
    assert read(content).items[0].context == "passage"
    assert "To use 'question' instead" in read(content).warnings[0]
    (item,) = read(content, columns={"context": "question"}).items
    assert (item.context, dict(item.responses[0].fields)["fact"]) == ("q", "passage")


def test_a_role_can_be_switched_off_or_pointed_into_an_object(read, rows):
    content = [{"context": "q", "response": "a", "grade": "B+", "scores": {"style": 3}}]
    assert rows(read(content, columns={"rating": "none"})) == [("q", "a", None)]
    assert rows(read(content, columns={"rating": "scores.style"})) == [("q", "a", 3)]


def test_skipped_rows_are_listed(read, rows):
    data = read("context,response,rating\nq,,1\nq,a,n/a\nq, ,2\n")
    assert rows(data) == [("q", "a", None)]
    assert data.warnings == ("Skipped 2 rows (2, 4): no response.", "No rating in row 3.")


@pytest.mark.parametrize(
    ("content", "spec", "message"),
    [
        ("id,context,response\n1,q,a\n1,p,b\n", {}, "row 3: it belongs to the same item as row 2.*another context"),
        ("context,response,split\nq,a,train\nq,b,test\n", {}, "row 3.*another split"),
        ("context,response,split\nq,a,maybe\n", {}, "row 2: the split 'maybe'"),
        ("context,response,rating\nq,a,good\n", {}, "row 2: 'good' in the column 'rating' is not a number"),
        ('context,response,rating\nq,a,"1,250"\n', {}, "row 2.*decimals or thousands"),
        ("prompt,a,b,winner\nq,x,y,0\n", {}, "row 2: the winner '0' may mean either"),
        ("prompt,a,b,winner\nq,x,y,-1\n", {}, "row 2: the winner '-1' names neither"),
        ([{"prompt": "q", "responses": ["a", "b"], "ratings": [1]}], {}, "row 1.*2 entries but 'ratings' has 1"),
        ([{"messages": "hello"}], {}, "row 1.*list of messages"),
        ("text,label\na,1\nb,7\n", {"task": "sst2"}, "row 3: '7' is not a label of sst2"),
        ("text,label\na,-1\n", {"task": "sst2"}, "row 2: '-1' is not a label"),
        ("text,label\na,1\n", {"task": "mnli"}, "needs sentence pairs"),
        ("context,response\nq,\n", {}, "no row that can be used. Skipped row 2: no response"),
        ("context,response\nq,a\n", {"columns": {"reply": "response"}}, "cannot have the role 'reply'"),
        ("context,response\nq,a\n", {"columns": {"response": "x"}}, "no column 'x'.*'context' and 'response'"),
    ],
)
def test_contradictions_stop_the_reading(read, content, spec, message):
    with pytest.raises(InputError, match=message):
        read(content, **spec)


@pytest.mark.parametrize(
    ("cells", "winners", "ratings"),
    [
        (["A>B", "B>>A", "a < b", "A=B", "[[B>A]]"], None, [1, 0, 0, 0.5, 0]),
        (["Response B", "Assistant A", "model_1", "[[B]]"], None, [0, 1, 1, 0]),
        (["1.02", "1.5", "1.98"], None, [1, 0.5, 0]),
        (["0.9", "0", "1.0", "tie"], "1,0", [1, 0, 1, 0.5]),
        (["TRUE", "false"], "true,false", [1, 0]),
        (["-1", "0", "1"], "-1,1,0", [1, 0.5, 0]),
        (["A", "B"], "B,A", [0, 1]),
    ],
)
def test_winners_as_tools_write_them(read, cells, winners, ratings):
    data = read([{"prompt": "q", "a": "x", "b": "y", "winner": cell} for cell in cells], winners=winners)
    assert [item.responses[0].rating for item in data.items] == ratings


@pytest.mark.parametrize(
    ("content", "winners", "message"),
    [
        ("a,b,winner\nx,y,0.7\n", None, "'0.7' names neither"),
        ("a,b,winner\nx,y,2\n", "0,1", "'2' names neither"),
        ("a,b,winner\nx,y,2\n", "1,1", "two or three different values"),
        ("a,b,winner_a,winner_b\nx,y,about 1,0\n", None, "not a number.*--column winner=none"),
        ("a,b,winner_a,winner_b\nx,y,1,1\n", None, "more than one of winner_a, winner_b"),
    ],
)
def test_a_winner_is_never_guessed(read, content, winners, message):
    with pytest.raises(InputError, match=message):
        read(content, winners=winners)


@pytest.mark.parametrize(
    ("header", "cells", "ratings"),
    [
        ("a_better,b_better", ["0,1", "1,0", "0,0"], [0, 1, None]),
        ("Winner Response A,Winner Response B,Tie", ["x,,", ",,x"], [1, 0.5]),
        ("score_a,score_b", ["3,5", "0,-1", "0,0", "4,"], [0, 1, 0.5, None]),
    ],
)
def test_a_column_for_each_side_gives_the_winner(read, header, cells, ratings):
    data = read(f"a,b,{header}\n" + "".join(f"x,y,{row}\n" for row in cells))
    assert [item.responses[0].rating for item in data.items] == ratings
    assert data.items[0].responses[0].fields == ()


@pytest.mark.parametrize(
    ("cells", "ratings"),
    [
        (["0", "1"], [1, 0]),
        (["0"], [1]),
        (["1", "2", "3"], [1, 0, 0.5]),
        (["0", "0.5", "1"], [1, 0.5, 0]),
        (["-2", "-1", "0", "2"], [1, 1, 0.5, 0]),
        (["new", "old"], [1, 0]),
    ],
)
def test_the_advice_on_winners_works(read, cells, ratings):
    content = "a,b,winner\n" + "".join(f"x,y,{cell}\n" for cell in cells)
    with pytest.raises(InputError) as raised:
        read(content)
    data = read(content, winners=str(raised.value).partition("--winners")[2][1:-1])
    assert [item.responses[0].rating for item in data.items] == ratings


def test_a_winner_that_is_always_1_is_remarked(read):
    assert "--winners 0,1" in read("a,b,label\nx,y,1\n").warnings[0]
    data = read("a,b,label\nx,y,1\n", winners="0,1")
    assert (data.items[0].responses[0].rating, data.warnings) == (0, ())


@pytest.mark.parametrize("mark", ["-100", "-", "?", "N/A"])
def test_an_unlabelled_pair_is_skipped(read, mark):
    data = read(f"premise,hypothesis,label\np,h,0\np,h,{mark}\np,h,2\n")
    assert [item.label for item in data.items] == ["entailment", "contradiction"]
    assert "Skipped row 3" in data.warnings[0]
