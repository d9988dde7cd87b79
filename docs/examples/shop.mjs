// A shop that serves three orders and prints what happens as events. It has a bug, which docs/testing.md finds.
const PRICES = { potion: 25, elixir: 60 };
const report = (type, data) => console.log(JSON.stringify({ type, data }));
let gold = 110;

function buy(orderId, item) {
  report('order', { orderId, item, gold });
  const isPaid = gold > PRICES[item];
  if (isPaid) gold -= PRICES[item];
  report('receipt', { orderId, status: isPaid ? 'paid' : 'refused', gold });
}

console.log('The shop is open');
for (const [index, item] of ['potion', 'elixir', 'potion'].entries()) buy(index + 1, item);
