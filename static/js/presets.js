// Shows the chosen kind of server's usual address.

const addresses = JSON.parse(document.getElementById("preset-addresses").textContent);
const preset = document.getElementById("id_preset");
const address = document.getElementById("id_base_url");

function showAddress() {
  const isUntouched = address && (!address.value || Object.values(addresses).includes(address.value));
  if (isUntouched) address.value = addresses[preset.value] ?? "";
}

preset?.addEventListener("change", showAddress);
// A kind may have been chosen before this module loaded.
if (preset?.value && !preset.selectedOptions[0].defaultSelected) showAddress();
