// A judge as a program: {id, context, response, columns} in, {id, score, reason} out, in any order.
// OPENAI_BASE_URL and GRADER_MODEL say which model grades.
import { createInterface } from "node:readline";

const { OPENAI_BASE_URL = "http://localhost:11434/v1", OPENAI_API_KEY = "none", GRADER_MODEL = "llama3.2" } = process.env;

function asking(question, answer) {
  return { role: "user", content: `Give this answer 1 to 5 stars.\nQuestion: ${question}\nAnswer: ${answer}` };
}

async function grade({ context, response }) {
  const prompt = [
    asking("Are you open?", "Yes, until six."),
    { role: "assistant", content: "5" },
    asking("Where is my parcel?", "No idea."),
    { role: "assistant", content: "1" },
    asking(context, response),
  ];
  const answer = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${OPENAI_API_KEY}` },
    body: JSON.stringify({ model: GRADER_MODEL, temperature: 0, max_tokens: 4, messages: prompt }),
  });
  if (!answer.ok) return { error: await answer.text(), status: answer.status };
  const reason = (await answer.json()).choices[0].message.content;
  const digit = reason.match(/^[1-5]\b/);
  return { score: digit && Number(digit[0]), reason, prompt };
}

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  grade(request)
    .catch((error) => ({ error: error.message, status: 503 }))
    .then((result) => console.log(JSON.stringify({ id: request.id, ...result })));
}
