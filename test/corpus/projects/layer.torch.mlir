// A dense layer with two activations, as PyTorch exports it.
func.func @layer(%x: !torch.vtensor<[4,8],f32>, %w: !torch.vtensor<[8,16],f32>) -> !torch.vtensor<[4,16],f32> {
  %product = torch.aten.mm %x, %w : !torch.vtensor<[4,8],f32>, !torch.vtensor<[8,16],f32> -> !torch.vtensor<[4,16],f32>
  %relu = torch.aten.relu %product : !torch.vtensor<[4,16],f32> -> !torch.vtensor<[4,16],f32>
  %tanh = torch.aten.tanh %relu : !torch.vtensor<[4,16],f32> -> !torch.vtensor<[4,16],f32>
  return %tanh : !torch.vtensor<[4,16],f32>
}
